package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

const (
	kubeadmConfigName       = "kubeadm-config"
	clusterConfigurationKey = "ClusterConfiguration"
	kubeletConfigName       = "kubelet-config"
	clusterInfoName         = "cluster-info"
	clusterInfoKey          = "kubeconfig"

	adminsGroup        = "kubeadm:cluster-admins"
	bootstrappersGroup = "system:bootstrappers:kubeadm:default-node-token"

	coreDNSVersion = "v1.11.3"
	corefile       = ".:53 {\n    errors\n    kubernetes %s\n    forward . /etc/resolv.conf\n}\n"
	kubeletConfig  = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncgroupDriver: systemd\nclusterDomain: %s\n"
)

// createClusterObjects creates what kubeadm init leaves in a cluster, as far
// as Cluster API or a joining node reads it.
func createClusterObjects(ctx context.Context, client kubernetes.Interface, p *plan, ca *authority) error {
	clusterInfo, err := clientcmd.Write(clientcmdapi.Config{Clusters: map[string]*clientcmdapi.Cluster{
		"": {Server: "https://" + p.endpoint.String(), CertificateAuthorityData: ca.certPEM},
	}})
	if err != nil {
		return fmt.Errorf("cannot encode %s: %w", clusterInfoName, err)
	}
	const system, public = metav1.NamespaceSystem, metav1.NamespacePublic
	err = errors.Join(
		create(ctx, client.RbacV1().ClusterRoleBindings(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: adminsGroup},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: adminsGroup}},
		}),
		shareConfigMap(ctx, client, system, kubeadmConfigName, bootstrappersGroup,
			map[string]string{clusterConfigurationKey: string(p.cluster.document)}),
		shareConfigMap(ctx, client, system, kubeletConfigName, bootstrappersGroup,
			map[string]string{"kubelet": fmt.Sprintf(kubeletConfig, p.cluster.Networking.DNSDomain)}),
		shareConfigMap(ctx, client, public, clusterInfoName, "system:unauthenticated",
			map[string]string{clusterInfoKey: string(clusterInfo)}),
		createKubeProxy(ctx, client, p),
		createCoreDNS(ctx, client, p),
	)
	if err != nil {
		return fmt.Errorf("cannot create kubeadm's objects: %w", err)
	}
	return nil
}

// shareConfigMap creates a ConfigMap that a group may read.
func shareConfigMap(ctx context.Context, client kubernetes.Interface, namespace, name, group string, data map[string]string) error {
	role := metav1.ObjectMeta{Name: "kubeadm:" + name}
	return errors.Join(
		create(ctx, client.RbacV1().Roles(namespace), &rbacv1.Role{
			ObjectMeta: role,
			Rules: []rbacv1.PolicyRule{{
				APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"get"},
			}},
		}),
		create(ctx, client.RbacV1().RoleBindings(namespace), &rbacv1.RoleBinding{
			ObjectMeta: role,
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: role.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: group}},
		}),
		create(ctx, client.CoreV1().ConfigMaps(namespace), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}),
	)
}

func (p *plan) skipsAddon(name string) bool {
	return slices.Contains(p.skipPhases, "addon") || slices.Contains(p.skipPhases, "addon/"+name)
}

func createKubeProxy(ctx context.Context, client kubernetes.Interface, p *plan) error {
	const name = "kube-proxy"
	if p.skipsAddon(name) || p.cluster.Proxy.Disabled {
		return nil
	}
	selector, template := addonPods(name, name, p.cluster.image(name))
	return create(ctx, client.AppsV1().DaemonSets(metav1.NamespaceSystem), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels},
		Spec:       appsv1.DaemonSetSpec{Selector: selector, Template: template},
	})
}

func createCoreDNS(ctx context.Context, client kubernetes.Interface, p *plan) error {
	const name = "coredns"
	dns := p.cluster.DNS
	if p.skipsAddon(name) || dns.Disabled {
		return nil
	}
	image := cmp.Or(dns.ImageRepository, p.cluster.ImageRepository) + "/coredns:" + cmp.Or(dns.ImageTag, coreDNSVersion)
	selector, template := addonPods("kube-dns", name, image)
	template.Spec.Volumes = []corev1.Volume{{
		Name: "config-volume",
		VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: name},
			Items:                []corev1.KeyToPath{{Key: "Corefile", Path: "Corefile"}},
		}},
	}}
	return errors.Join(
		create(ctx, client.CoreV1().ConfigMaps(metav1.NamespaceSystem), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Data:       map[string]string{"Corefile": fmt.Sprintf(corefile, p.cluster.Networking.DNSDomain)},
		}),
		create(ctx, client.AppsV1().Deployments(metav1.NamespaceSystem), &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template.Labels},
			Spec:       appsv1.DeploymentSpec{Selector: selector, Template: template},
		}),
	)
}

func addonPods(app, container, image string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"k8s-app": app}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: container, Image: image}}},
	}
}

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// create makes an object unless it exists.
func create[T any](ctx context.Context, client creator[T], object T) error {
	if _, err := client.Create(ctx, object, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}
