#!/usr/bin/env bash
# Runs a command beside a single-machine SLURM with two stand-in GPUs, then stops it.
# Needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [[ -z ${SHIFTLAB_PRIVATE_NETWORK:-} ]]; then
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program > /dev/null || { echo "$program is missing; see the top of $0" >&2; exit 1; }
    done
    # A network of its own, so that the cluster can neither reach nor disturb a real one.
    SHIFTLAB_PRIVATE_NETWORK=1 exec unshare --net bash "$0" "$@"
fi
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name lookup fails with 127.0.0.1 alone

folder=$(mktemp -d)
chmod 755 "$folder"
stop() {
    scancel --me 2> /dev/null || true
    kill $(jobs -p) 2> /dev/null || true
    wait
    rm -rf "$folder"
}
trap stop EXIT

export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" << CONF
ClusterName=shiftlab
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder
SlurmdSpoolDir=$folder
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=5
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=65536 Gres=gpu:2
PartitionName=normal Nodes=node Default=YES PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
CONF
printf 'Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n' > "$folder/gres.conf"

(umask 077 && head -c 64 /dev/urandom > "$folder/munge.key")
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed" 2> "$folder/munged.log" &
slurmctld -D > "$folder/slurmctld.log" 2>&1 &
slurmd -D -N node > "$folder/slurmd.log" 2>&1 &

for _ in {1..60}; do
    if [[ $(sinfo --noheader --partition normal --format %t 2> /dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "The cluster did not start:" >&2
tail -n 20 "$folder"/*.log >&2
exit 1
