#!/usr/bin/env bash
# Runs a command in network, mount and PID namespaces of its own, with no route out.
#
#   enclose.sh COMMAND [ARGUMENT...]
#
# However the command or this script ends, the kernel then ends every process inside, and their
# mounts and networks go with them. Only empty cgroups can stay. This script removes its own, and
# those of any earlier run that was killed.
set -euo pipefail

records=/run/provider-cloudstack-nodes

# sweep removes the cgroups that are listed in each record that no run has locked.
sweep() {
	local record cgroup
	for record in "$records".*; do
		[ -f "$record" ] && flock --nonblock "$record" true || continue
		while read -r cgroup; do
			# The processes of a run that has just been killed may still be leaving.
			for _ in {1..100}; do
				if [ ! -d "$cgroup" ] || find "$cgroup" -depth -type d -delete 2>/dev/null; then continue 2; fi
				sleep 0.1
			done
			continue 2
		done <"$record"
		rm -f "$record"
	done
}

enclose() {
	exec 9</proc/self/ns/net
	exec setpriv --pdeathsig KILL unshare --net --mount --pid --mount-proc --fork --kill-child "$0" --inside "$@"
}

case $1 in
--inside)
	# Disks and namespaces are kept here. This shell stays as process 1, to reap orphans.
	mount -t tmpfs -o size=16g,mode=755 tmpfs /run
	# Through this, the sandbox itself can call CloudStack's own server.
	touch /run/outside
	mount --no-canonicalize --bind /proc/self/fd/9 /run/outside
	exec 9<&-
	ip link set lo up
	"${@:2}"
	exit
	;;
--delegated)
	# With cgroup v2, a cgroup that has children may hold no process.
	leaf=/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/sandbox
	mkdir "$leaf"
	echo $$ >"$leaf/cgroup.procs"
	export NODES_CGROUP=nodes
	enclose "${@:2}"
	;;
esac

if [ "$(stat -fc %T /sys/fs/cgroup)" = cgroup2fs ]; then
	# systemd removes the scope, with all below it, when its last process has ended.
	exec systemd-run --quiet --scope --collect --property=Delegate=yes "$0" --delegated "$@"
fi

sweep
record=$(mktemp "$records.XXXXXX")
exec {lock}>"$record"
flock "$lock"
trap 'jobs -pr | xargs -r kill -KILL; exec {lock}>&-; flock "$record" true; sweep' EXIT
export NODES_CGROUP=${record##*/}
while IFS=: read -r _ controllers path; do
	controllers=${controllers#name=}
	echo "/sys/fs/cgroup/${controllers:-unified}${path%/}/$NODES_CGROUP"
done </proc/self/cgroup >&"$lock"
enclose "$@" <&0 &
wait $!
