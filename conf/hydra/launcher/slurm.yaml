# One job array. A job that is preempted or runs out of time is requeued, and resumes from its last step.
defaults:
  - submitit_slurm
  - _self_

timeout_min: 240
max_num_timeout: 20
cpus_per_task: 2
mem_gb: 16
gres: gpu:1
additional_parameters:
  requeue: true
