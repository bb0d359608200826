"""The keys that say where and how a run is carried out, and not what it is."""

ONE_FOR_ALL = (
    "dry_run",
    "explain",
    "prepare",
    "force",
    "repeat",
    "tune",
    "compare",
    "sweep",
    "hydra",
    "output_dir",
)
MACHINE = ("data_dir", "cache_dir", "device", "threads", "jobs_per_gpu", "trust_code")
OPTIONS = ("seed", *MACHINE, "diagnostics", "evidence", "wandb", "logger", *ONE_FOR_ALL)
