#!/usr/bin/env bash
# Builds sets of outside programs and links them into .tools/ in the checkout.
#
#   install.sh SET...
#
# Each SET is a folder beside this script whose files pin it. Builds are kept
# outside the checkout, keyed by those files, so every clone shares them.
set -euo pipefail

tools=$(cd "$(dirname "$0")" && pwd)
links=$tools/../../.tools
cache=${TOOLS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/provider-cloudstack}

# Several of these programs need a newer Go than the project itself does.
export GOTOOLCHAIN=go1.27.3 CGO_ENABLED=0
# The compiler is faster when it collects garbage less often.
export GOGC=400 GOMEMLIMIT=2GiB

# build NAME PACKAGE [LDFLAGS]. Leaving out debug data shortens the build.
build() {
	go build -gcflags=all=-dwarf=false -ldflags="-s -w ${3:-}" -o "$out/bin/$1" "$2"
}

# share NAME MODULE FOLDER copies manifests that ship inside a module.
share() {
	go mod download "$2"
	cp -R "$(go list -m -f '{{.Dir}}' "$2")/$3" "$out/share/$1"
	chmod -R u+w "$out/share/$1"
}

pinned() { go list -m -f '{{.Version}}' "$1"; }

# prebuilt PACKAGES PROGRAM... takes conda-forge's builds, in seconds instead of minutes, if it can.
prebuilt() {
	local packages program
	read -ra packages <<<"$1"
	command -v micromamba >/dev/null && micromamba create -q -y -p "$out/conda" -c conda-forge "${packages[@]}" >/dev/null || return 1
	for program in "${@:2}"; do cp "$out/conda/bin/$program" "$out/bin/" || return 1; done
	rm -rf "$out/conda"
}

install_etcd() { build etcd go.etcd.io/etcd/server/v3; }

install_lint() {
	local module=github.com/golangci/golangci-lint/v2
	prebuilt "golangci-lint=$(pinned $module | tr -d v)" golangci-lint || build golangci-lint $module/cmd/golangci-lint
}

install_kubernetes() {
	local version program
	version=$(awk '/k8s.io\/kubernetes v/ { for (i = 1; i <= NF; i++) if ($i ~ /^v1\./) print $i }' go.mod)
	prebuilt "kubernetes-server=${version#v} kubernetes-client=${version#v}" kube-apiserver kube-controller-manager kubectl && return
	for program in kube-apiserver kube-controller-manager kubectl; do
		build "$program" "k8s.io/kubernetes/cmd/$program" "-X k8s.io/component-base/version.gitVersion=$version"
	done
}

# Every program of a node and its control plane, in a folder that is named after their version.
install_node-kubernetes() {
	local version program programs=(kubeadm kubelet kube-proxy kube-apiserver kube-controller-manager kube-scheduler)
	version=$(awk '/k8s.io\/kubernetes v/ { for (i = 1; i <= NF; i++) if ($i ~ /^v1\./) print $i }' go.mod)
	prebuilt "kubernetes-server=${version#v} kubernetes-node=${version#v}" "${programs[@]}" ||
		for program in "${programs[@]}"; do
			build "$program" "k8s.io/kubernetes/cmd/$program" "-X k8s.io/component-base/version.gitVersion=$version"
		done
	mv "$out/bin" "$out/share/kubernetes-$version"
}

install_node-kubernetes-previous() { install_node-kubernetes; }

# Two Debian file systems: one for nodes and routers, and a small one under every container image.
install_node-system() {
	local debootstrap=(mmdebstrap --quiet --mode=root --aptopt='Acquire::Check-Valid-Until "false"'
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*')
	# In a mount namespace, so that an interrupted build leaves nothing mounted.
	unshare --mount "${debootstrap[@]}" --variant=minbase --include="$(grep -v '^#' packages | xargs)" bookworm "$out/share/node-system"
	unshare --mount "${debootstrap[@]}" --variant=extract --include=busybox,iptables bookworm "$out/base"
	mkdir -p -m 1777 "$out/base/tmp"
	chroot "$out/base" /bin/busybox --install -s /bin
	for program in iptables iptables-save iptables-restore; do ln -s xtables-nft-multi "$out/base/usr/sbin/$program"; done
	tar -C "$out/base" --exclude=./var/cache --exclude=./var/lib --exclude=./usr/share --exclude=gconv --exclude=./dev -cf "$out/share/image-base.tar" .
	rm -rf "$out/base"
}

install_node-add-ons() {
	local flannel=github.com/flannel-io/flannel
	# Flannel has a back end in C. Linked statically, it does not depend on this machine's C library.
	local -x CGO_ENABLED=1 GOFLAGS="$(go env GOFLAGS) -tags=netgo,osusergo"
	build coredns ./coredns "-extldflags=-static"
	# Its back end for Tencent's cloud is left out, and with it an SDK that not every module proxy serves.
	go mod download $flannel
	grep -v /backend/tencentvpc "$(go list -m -f '{{.Dir}}' $flannel)/main.go" >"$out/flanneld.go"
	build flanneld "$out/flanneld.go" "-extldflags=-static"
}

install_helm() { prebuilt "kubernetes-helm=$(pinned helm.sh/helm/v4 | tr -d v)" helm || build helm helm.sh/helm/v4/cmd/helm; }

install_promtool() {
	prebuilt "prometheus=$(cat version)" promtool && return
	(cd "$out" && apt-get download -qq prometheus && dpkg-deb --fsys-tarfile prometheus_*.deb | tar -x -C bin --strip-components=3 ./usr/bin/promtool && rm prometheus_*.deb)
}

install_crossplane() {
	local module=github.com/crossplane/crossplane/v2
	# The RBAC manager has no flag for its metrics port, so two sandboxes would both want 8080.
	build crossplane-core $module/cmd/crossplane \
		"-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=$(pinned $module)
		-X sigs.k8s.io/controller-runtime/pkg/metrics/server.DefaultBindAddress=0"
	share crossplane $module cluster
}

# It shares Crossplane's go.mod, so that what the two have in common is compiled once.
install_crossplane-cli() {
	local module=github.com/crossplane/cli/v2
	build crossplane $module/cmd/crossplane \
		"-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=$(pinned $module)"
}

install_cluster-api() {
	local module=sigs.k8s.io/cluster-api stamp
	stamp="-X $module/version.gitVersion=$(pinned $module)"
	build capi-core $module/core "$stamp"
	build capi-bootstrap $module/bootstrap/kubeadm "$stamp"
	build capi-control-plane $module/controlplane/kubeadm "$stamp"
	build clusterctl $module/cmd/clusterctl "$stamp"
	share capi-core $module core/config
	share capi-bootstrap $module bootstrap/kubeadm/config
	share capi-control-plane $module controlplane/kubeadm/config
	share clusterctl $module cmd/clusterctl/config
}

install_argocd() {
	local module=github.com/argoproj/argo-cd/v3 version
	version=$(pinned $module | tr -d v)
	# conda-forge lacks some patch releases. Its "CLI" is the one binary that is every part of Argo CD.
	prebuilt "argocd-cli=${version%.*}" argocd || build argocd $module/cmd "-X $module/common.version=$version"
	share argocd $module manifests/crds
}

# home SET is where a set's build is kept.
home() {
	echo "$cache/$1-$({ find -L "$tools/$1" -type f ! -name go.sum | LC_ALL=C sort | xargs -d '\n' cat; declare -f "install_$1"; } | cksum | cut -d' ' -f1)"
}

# prefetch SET... downloads the modules of later sets, and the project's, while the first compiles.
# A failure shows when the build asks for the same module.
prefetch() {
	local set
	for set in "$@"; do
		case $set in
		kubernetes | node-kubernetes* | lint | helm | argocd) ! command -v micromamba || continue ;;
		esac
		[ ! -f "$tools/$set/go.mod" ] || go -C "$tools/$set" list -deps tool || true
	done
	GOTOOLCHAIN=auto go -C "$tools/../.." mod download || true
}

missing=()
for set in "$@"; do
	[ -d "$(home "$set")" ] || missing+=("$set")
done

mkdir -p "$cache" "$links/bin" "$links/share"
if [ ${#missing[@]} -gt 0 ]; then
	echo "Building outside programs. This is done once; they are kept in $cache."
	prefetch "${missing[@]:1}" >/dev/null 2>&1 &
	prefetching=$!
	out=
	trap 'kill $prefetching 2>/dev/null || true; [ ! -f "$out/log" ] || { echo failed; grep -v "^go: downloading" "$out/log" >&2; }; rm -rf "$out"' EXIT
	for i in "${!missing[@]}"; do
		set=${missing[i]} started=$SECONDS
		printf '[%d/%d] %s... ' $((i + 1)) ${#missing[@]} "$set"
		out=$(mktemp -d "$cache/partial.XXXXXX")
		mkdir "$out/bin" "$out/share"
		(cd "$tools/$set" && "install_$set") >"$out/log" 2>&1
		rm "$out/log"
		# Another run may have finished the same set meanwhile.
		if [ -d "$(home "$set")" ]; then rm -rf "$out"; else mv "$out" "$(home "$set")"; fi
		echo "$((SECONDS - started)) s"
	done
	wait
	trap - EXIT
fi

for set in "$@"; do
	built=$(home "$set")
	for entry in "$built"/bin/* "$built"/share/*; do
		if [ -e "$entry" ]; then ln -sfn "$entry" "$links/${entry#"$built"/}"; fi
	done
done
