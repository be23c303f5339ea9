#!/usr/bin/env bash
# Runs a one-node Slurm of its own (Debian: slurm-wlm, munge) until it is stopped. Needs root.
# Usage: tests/slurm.sh FOLDER, then export SLURM_CONF=FOLDER/slurm.conf. The partition `urgent` pre-empts `main`.
set -euo pipefail
folder=$(realpath "$1")
mkdir -p "$folder"/{state,spool}
read -r controller node < <(python3 -c '
import socket
print(*(each.getsockname()[1] for each in [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]))')

cat >"$folder/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$controller
SlurmdPort=$node
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=1
ReturnToService=2
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000
PartitionName=main Nodes=node Default=YES PriorityTier=1
PartitionName=urgent Nodes=node PriorityTier=2
CONF
export SLURM_CONF=$folder/slurm.conf

trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
mungekey --create --force --keyfile "$folder/munge.key"
munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
  --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed" &>"$folder/munged.log" &
timeout 10 sh -c 'until [ -S "$0" ]; do sleep 0.1; done' "$folder/munge.socket"
slurmctld -D &>"$folder/slurmctld.log" &
slurmd -D -N node &>"$folder/slurmd.log" &
timeout 60 sh -c 'until sinfo -h -o %T 2>/dev/null | grep -qx idle; do sleep 0.2; done'
echo ready
wait
