package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
)

func (w *world) installClusterAPI() {
	w.Helper()
	checkout, err := tools.Find()
	w.must(err)
	w.installCRDs(envtest.CRDInstallOptions{Paths: []string{checkout.Share("capi-core", "crd", "bases", "cluster.x-k8s.io_clusters.yaml")}})
}

func (w *world) installConfiguration() {
	w.Helper()
	w.installCRDs(envtest.CRDInstallOptions{CRDs: []*extv1.CustomResourceDefinition{w.compositeCRD("kubernetesclusters")}})
}

func (r *replica) awaitFailure(words ...string) {
	r.Helper()
	defer time.AfterFunc(timeout, func() { _ = r.cmd.Process.Kill() }).Stop()
	if err := r.cmd.Wait(); r.cmd.ProcessState.ExitCode() != 1 {
		r.Fatalf("the provider ended with %v, want exit status 1", err)
	}
	for _, text := range words {
		r.awaitLog(text)
	}
}

func TestEndsWithoutItsRuntimeConfigOnlyWhereClustersAreExpected(t *testing.T) {
	w := newWorld(t, crdsOf("networks")...)
	w.runAs("provider-cloudstack-0123abcd")

	t.Log("Beside Cluster API alone, it serves managed resources")
	w.installClusterAPI()
	provider := w.launch()
	provider.awaitProbes()
	w.network("web")
	w.awaitReady("web", &cloudv1.Network{})

	t.Log("The configuration arrives")
	w.installConfiguration()
	provider.awaitFailure("DeploymentRuntimeConfig provider-cloudstack was not applied", "ServiceAccount provider-cloudstack-0123abcd")

	t.Log("Restarted, it ends before it serves anything")
	again := w.launch()
	again.awaitFailure("was not applied")
	if log := w.read(again.logFile); strings.Contains(log, "starting server") {
		t.Errorf("it started:\n%s", log)
	}

	t.Log("Another ServiceAccount will do if it has the role")
	w.create(strings.Replace(w.read(root+"cluster/prerequisites/rbac.yaml"), "name: provider-cloudstack\n",
		"name: provider-cloudstack-0123abcd\n", 1))
	w.launch().awaitProbes()
}

func TestEveryReplicaIsUnreadyWithoutTheRoleThatClustersNeed(t *testing.T) {
	w := newWorld(t, crdsOf("networks")...)

	t.Log("With the configuration alone, both are ready")
	w.installConfiguration()
	leader := w.start()
	leader.awaitSum(leading, 1)
	replicas := []*replica{leader, w.start()}

	t.Log("Cluster API arrives")
	w.installClusterAPI()
	for _, r := range replicas {
		w.eventually("a replica to be unready", func() error {
			_, err := get(r.healthPort, "/readyz/role")
			if err == nil {
				return errors.New("it is ready")
			}
			if !strings.Contains(err.Error(), "apply prerequisites.yaml") {
				return fmt.Errorf("it does not say why: %w", err)
			}
			return nil
		})
		r.awaitLog("Not ready")
	}
	w.network("web")
	w.awaitReady("web", &cloudv1.Network{})

	t.Log("The role arrives")
	w.create(w.read(root + "cluster/prerequisites/rbac.yaml"))
	for _, r := range replicas {
		r.awaitProbes()
	}
}

func TestOneMissingRightShowsInTheHealthAndStopsNoOtherController(t *testing.T) {
	w := newWorld(t, crdDir, root+"cluster/prerequisites/crd-uninstallguards.yaml")
	w.installClusterAPI()
	w.installConfiguration()
	w.installCRDs(envtest.CRDInstallOptions{CRDs: []*extv1.CustomResourceDefinition{
		w.compositeCRD("cloudstackclusters"), w.compositeCRD("cloudstackmachines"),
	}})
	w.create(strings.Replace(w.read(root+"cluster/prerequisites/rbac.yaml"), "[uninstallguards]", "[others]", 1))
	provider := w.launch()
	provider.awaitLog("Uninstall guards are not being served")
	provider.awaitLog("Serving clusters")
	w.eventually("the provider to name the right", func() error {
		if _, err := get(provider.healthPort, "/readyz/role"); err == nil || !strings.Contains(err.Error(), "watch uninstallguards") {
			return errors.Join(errors.New("it does not"), err)
		}
		return nil
	})
}
