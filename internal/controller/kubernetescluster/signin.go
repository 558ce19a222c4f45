package kubernetescluster

import (
	"context"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
)

const kubeconfigKey = "kubeconfig"

// authoritySecret is where Cluster API keeps a cluster's CA.
func authoritySecret(cluster metav1.Object) string { return cluster.GetName() + "-ca" }

// supplySignIn publishes a kubeconfig that has kubectl's plugin oidc-login fetch a token.
func (s *scope) supplySignIn(ctx context.Context) error {
	name, wanted := s.cluster.Name+"-sign-in", s.needs.APIServer.OIDC != nil
	if !wanted && s.status.Supplies.SignIn != "" {
		former := &corev1.ConfigMap{ObjectMeta: s.ownMeta(s.status.Supplies.SignIn)}
		if err := s.kube.Delete(ctx, former); client.IgnoreNotFound(err) != nil {
			return err
		}
		s.status.Supplies.SignIn = ""
	}
	if !wanted || !s.cluster.Spec.ControlPlaneEndpoint.IsValid() {
		return nil
	}
	authority := &corev1.Secret{}
	if found, err := s.read(ctx, authoritySecret(&s.cluster), authority); !found {
		return err
	}
	kubeconfig, err := clientcmd.Write(s.kubeconfig(authority.Data[corev1.TLSCertKey]))
	if err != nil {
		return fmt.Errorf("cannot encode the kubeconfig: %w", err)
	}
	configMap := &corev1.ConfigMap{}
	if found, err := s.read(ctx, name, configMap); err != nil {
		return err
	} else if !found {
		configMap.ObjectMeta = s.ownMeta(name)
	}
	if configMap.Data[kubeconfigKey] != string(kubeconfig) {
		configMap.Data = map[string]string{kubeconfigKey: string(kubeconfig)}
		if err := s.write(ctx, configMap); err != nil {
			return err
		}
	}
	s.status.Supplies.SignIn = name
	return nil
}

func (s *scope) kubeconfig(authority []byte) clientcmdapi.Config {
	oidc := s.needs.APIServer.OIDC
	args := []string{"oidc-login", "get-token", "--oidc-issuer-url=" + string(oidc.IssuerURL), "--oidc-client-id=" + string(oidc.ClientID)}
	for _, scope := range oidc.Scopes {
		args = append(args, "--oidc-extra-scope="+string(scope))
	}
	if oidc.CA != "" {
		args = append(args, "--certificate-authority-data="+base64.StdEncoding.EncodeToString([]byte(render.Bundle(oidc.CA))))
	}
	// With the namespace, it can be merged with another team's.
	name := s.cluster.Namespace + "." + s.cluster.Name
	server := "https://" + s.cluster.Spec.ControlPlaneEndpoint.String()
	return clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: authority}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "kubectl", Args: args,
			InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}}},
	}
}
