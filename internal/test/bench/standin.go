package bench

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// labelStandIn says whose a Node is.
const labelStandIn = "bench/cluster"

// inside is the namespace that holds a cluster's Services.
func (r run) inside(cluster string) string { return r.namespace + "-" + cluster }

// standIn gives a cluster an API: a server of its own that shows it one namespace's Services, and its own Nodes,
// from the management cluster. Fifty real API servers would leave two cores no time for what is measured.
func (r run) standIn(ctx context.Context, name string) (*httptest.Server, error) {
	upstream, err := url.Parse(r.Config.Host)
	if err != nil {
		return nil, err
	}
	admin, err := rest.TransportFor(r.Config)
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: admin, FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(upstream)
			switch query := p.Out.URL.Query(); p.Out.URL.Path {
			case "/api/v1/services":
				p.Out.URL.Path = "/api/v1/namespaces/" + r.inside(name) + "/services"
			case "/api/v1/nodes":
				query.Set("labelSelector", labelStandIn+"="+name)
				p.Out.URL.RawQuery = query.Encode()
			}
		},
	})
	server.EnableHTTP2 = true
	server.StartTLS()

	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: "unused"}},
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: server.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		}},
	})
	if err != nil {
		return server, err
	}
	objects := []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.inside(name)}},
		// Without Cluster API's label, its controllers do not connect too.
		&corev1.Secret{ObjectMeta: r.meta(name + "-kubeconfig"), Data: map[string][]byte{"value": kubeconfig}},
	}
	machines := &clusterv1.MachineList{}
	inCluster := client.MatchingLabels{clusterv1.ClusterNameLabel: name}
	if err := r.watched.List(ctx, machines, client.InNamespace(r.namespace), inCluster); err != nil {
		return server, err
	}
	for _, machine := range machines.Items {
		objects = append(objects, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: map[string]string{labelStandIn: name}},
			Spec:       corev1.NodeSpec{ProviderID: machine.Spec.ProviderID},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
	}
	if err := r.create(ctx, objects...); err != nil {
		return server, err
	}
	started := client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"controlPlaneInitialized":true}}}`))
	return server, r.kube.Status().Patch(ctx, &clusterv1.Cluster{ObjectMeta: r.meta(name)}, started)
}
