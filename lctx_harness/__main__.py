import sys

from lctx_harness.cli import main

sys.exit(main())
