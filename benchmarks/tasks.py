"""What the built-in tasks cost the scripted agent."""

from lctx_harness.history import task_classes


class Total(task_classes.Total):
    pass


class EachTask(task_classes.EachTask):
    pass


class Broad(task_classes.Broad):
    pass
