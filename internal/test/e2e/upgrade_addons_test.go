package e2e

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonsv1 "sigs.k8s.io/cluster-api/api/addons/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

// The releases put this on their copies of an add-on's source.
const annotationAddOnCopy = "cloudstack.crossplane.io/add-on-for"

// oldAddOnManifest has a ConfigMap and a Deployment of one name. It leaves the count of replicas to somebody else.
const oldAddOnManifest = `apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: NAME}
data: {given: by-the-add-on}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: kube-system, name: NAME}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
        - name: main
          image: example.com/add-on:v1
          ports: [{containerPort: 8080}]
`

// oldAddOns are add-ons of each source, which a release applies to the claim demo through a ClusterResourceSet.
type oldAddOns struct {
	// e is in the release's management cluster, and in is in the workload cluster.
	e, in   *env
	profile string
	names   []string
	// secret is the team's own source.
	secret *corev1.Secret
	// before is the state of each add-on's objects under the release.
	before map[string]addOnState
}

// addOnState is what taking an add-on over must not change.
type addOnState struct {
	UIDs       string
	Data       map[string]string
	Generation int64
	Spec       appsv1.DeploymentSpec
}

// offerAddOns adds to a profile an add-on of each source that the release has.
func (old *installedRelease) offerAddOns(e *env, profile string) *oldAddOns {
	e.Helper()
	manifest := func(name string) string { return strings.ReplaceAll(oldAddOnManifest, "NAME", name) }
	data := func(name string) map[string]string { return map[string]string{"manifest.yaml": manifest(name)} }
	a := &oldAddOns{e: e, profile: profile}
	a.secret = &corev1.Secret{ObjectMeta: e.meta("own"), Type: addonsv1.ClusterResourceSetSecretType, StringData: data("own")}
	e.create(a.secret)
	offered := []platformv1.AddOn{{Name: "inline", Manifest: manifest("inline")}, {Name: "own", SecretName: "own"}}
	if !old.first {
		namespace := get[platformv1.CloudProfile](e, profile).Spec.Credentials.Namespace
		e.create(
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "open"}, Data: data("open")},
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "closed"}, StringData: data("closed")})
		offered = append(offered,
			platformv1.AddOn{Name: "open", ConfigMapRef: &platformv1.AddOnSource{Namespace: namespace, Name: "open"}},
			platformv1.AddOn{Name: "closed", SecretRef: &platformv1.AddOnSource{Namespace: namespace, Name: "closed"}})
	}
	for _, addOn := range offered {
		a.names = append(a.names, string(addOn.Name))
	}
	edit(e, profile, func(p *platformv1.CloudProfile) { p.Spec.AddOns = append(p.Spec.AddOns, offered...) })
	return a
}

// use waits for the add-ons' objects, and fills in fields of them as an autoscaler or a certificate's injector would.
func (a *oldAddOns) use() {
	a.e.Helper()
	get[addonsv1.ClusterResourceSet](a.e, "demo")
	a.in = a.e.inside("demo", metav1.NamespaceSystem)
	for _, name := range a.names {
		a.in.eventually("add-on "+name, func() error {
			return a.in.kube.Get(a.in.ctx, client.ObjectKey{Namespace: a.in.ns, Name: name}, &appsv1.Deployment{})
		})
		a.in.kubectl("patch", "configmap", name, "--field-manager=injector", "-p", `{"data":{"filled":"by-another"}}`)
		a.in.kubectl("patch", "deployment", name, "--field-manager=autoscaler", "-p", `{"spec":{"replicas":3}}`)
	}
	a.before = a.states()
}

func (a *oldAddOns) states() map[string]addOnState {
	a.in.Helper()
	states := map[string]addOnState{}
	for _, name := range a.names {
		config, deployment := get[corev1.ConfigMap](a.in, name), get[appsv1.Deployment](a.in, name)
		states[name] = addOnState{
			UIDs: fmt.Sprint(config.UID, " ", deployment.UID), Data: config.Data, Generation: deployment.Generation, Spec: deployment.Spec,
		}
	}
	return states
}

// awaitTakenOver waits until the provider in some management cluster applies the add-ons itself, and checks that they have not noticed.
func (a *oldAddOns) awaitTakenOver(e *env) {
	e.Helper()
	awaitGone[addonsv1.ClusterResourceSet](e, "demo")
	e.eventually("the copies to go", func() error {
		for _, kind := range []string{"ConfigMap", "Secret"} {
			for _, object := range e.metadataOf(corev1.SchemeGroupVersion.WithKind(kind)) {
				if _, copied := object.Annotations[annotationAddOnCopy]; copied {
					return fmt.Errorf("%s %s is left", kind, object.Name)
				}
			}
		}
		return nil
	})
	a.awaitReady(e)
	e.expectSame("the add-ons' objects", a.before, a.states())
	a.expectOwnSecret(e)
}

// awaitReady waits until the claim is Ready with all of the profile's add-ons, and no others.
func (a *oldAddOns) awaitReady(e *env) {
	e.Helper()
	var want []string
	for _, addOn := range get[platformv1.CloudProfile](e, a.profile).Spec.AddOns {
		want = append(want, fmt.Sprint(addOn.Name, " is ", platformv1.ReasonReady))
	}
	e.eventually("the add-ons to be Ready", func() error {
		status := get[claim](e, "demo").Status
		var got []string
		for _, addOn := range status.AddOns {
			got = append(got, fmt.Sprint(addOn.Name, " is ", addOn.Reason))
		}
		if status.Phase != platformv1.PhaseReady || !slices.Equal(got, want) {
			return fmt.Errorf("the claim is %s: %s; its add-ons are %+v", status.Phase, status.Message, status.AddOns)
		}
		return nil
	})
}

// expectOwnSecret matters most after the first release, which let the ClusterResourceSet own the Secret.
func (a *oldAddOns) expectOwnSecret(e *env) {
	e.Helper()
	secret := get[corev1.Secret](e, a.secret.Name)
	e.must(equal("whether the team's own Secret is kept", secret.UID == a.secret.UID && secret.DeletionTimestamp == nil, true))
}

// expectPruning drops the first add-on, whose objects only the release has created.
func (a *oldAddOns) expectPruning() {
	a.e.Helper()
	dropped := a.names[0]
	edit(a.e, a.profile, func(p *platformv1.CloudProfile) {
		p.Spec.AddOns = slices.DeleteFunc(p.Spec.AddOns, func(addOn platformv1.AddOn) bool { return string(addOn.Name) == dropped })
	})
	// A revision takes what the function sees of the profile at that moment.
	a.e.eventually("the change to be announced", func() error {
		status := get[claim](a.e, "demo").Status
		if change := status.PendingFor(platformv1.CauseProfile); change == nil || !strings.Contains(change.Message, dropped) {
			return fmt.Errorf("the pending changes are %+v", status.Pending)
		}
		return nil
	})
	a.e.expectSame("the add-ons' objects before the revision", a.before, a.states())

	edit(a.e, "demo", func(c *claim) { c.Spec.Revision = "without-" + dropped })
	awaitGone[appsv1.Deployment](a.in, dropped)
	awaitGone[corev1.ConfigMap](a.in, dropped)
	a.awaitReady(a.e)
	a.names = a.names[1:]
	delete(a.before, dropped)
	a.e.expectSame("the other add-ons' objects", a.before, a.states())
}
