"""Everything that drives asv: phases, builds, the suite, the site, other repositories."""
