package platform

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

const (
	defaultUserDataBytes = 32768

	// maxBlueprintBytes leaves other annotations room within Kubernetes' 256 KiB.
	maxBlueprintBytes = 200 << 10
)

// clusterAPIsShare is what Cluster API adds to a config before it is encoded: mostly the cluster's keys.
// The end-to-end tests hold these figures against real user data.
var clusterAPIsShare = map[platformv1.Role]struct{ gzipped, ignition int }{
	platformv1.RoleControlPlane: {gzipped: 8900, ignition: 16500},
	platformv1.RoleWorkers:      {gzipped: 700, ignition: 2200},
}

// UserDataSize estimates, a little too high, how long a machine's user data is as CloudStack gets it.
// The files are the content of Secrets, by key.
func UserDataSize(config bootstrapv1.KubeadmConfigSpec, role platformv1.Role, files map[string][]byte) int {
	config = *config.DeepCopy()
	for i, f := range config.Files {
		if content, known := files[f.ContentFrom.Secret.Key]; known {
			config.Files[i].Content, config.Files[i].ContentFrom = string(content), bootstrapv1.FileSource{}
		}
	}
	// A machine gets one of the two.
	config.InitConfiguration = bootstrapv1.InitConfiguration{}
	if config.Format == bootstrapv1.Ignition {
		return base64.StdEncoding.EncodedLen(clusterAPIsShare[role].ignition + ignitionSize(config))
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(encode(config)) // A buffer takes everything.
	_ = writer.Close()
	return base64.StdEncoding.EncodedLen(clusterAPIsShare[role].gzipped + compressed.Len())
}

// ignitionSize counts each file as the URL that it becomes.
func ignitionSize(config bootstrapv1.KubeadmConfigSpec) (size int) {
	const aroundEachFile = 130
	for _, f := range config.Files {
		content := []byte(f.Content)
		if decoded, err := base64.StdEncoding.DecodeString(f.Content); f.Encoding == bootstrapv1.Base64 && err == nil {
			content = decoded
		}
		size += aroundEachFile + len(f.Path) + len(url.PathEscape(string(content)))
	}
	config.Files = nil
	return size + len(url.PathEscape(string(encode(config))))
}

func (b *blueprint) checkUserData(cluster string, limits platformv1.Limits, files map[string][]byte) *refusal {
	limit := int(*cmp.Or(limits.UserDataBytes, new(int32(defaultUserDataBytes))))
	check := func(whose string, config bootstrapv1.KubeadmConfigSpec, role platformv1.Role) *refusal {
		if size := UserDataSize(config, role, files); size > limit {
			return refuse(platformv1.ReasonUserDataTooLarge,
				"the user data of %s would be about %d bytes, and CloudStack takes %d; if its setting vm.userdata.max.length is higher, say so in the profile's limits.userDataBytes",
				whose, size, limit)
		}
		return nil
	}
	refused := check("the control plane", b.controlPlaneConfig(cluster), platformv1.RoleControlPlane)
	for _, p := range b.Workers {
		if refused == nil && !p.Removed {
			refused = check("pool "+string(p.Name), b.machineConfig(cluster, p), platformv1.RoleWorkers)
		}
	}
	return refused
}

// bootstrapDigest changes with the user data of any pool.
func (b *blueprint) bootstrapDigest(cluster string) string {
	configs := []bootstrapv1.KubeadmConfigSpec{b.controlPlaneConfig(cluster)}
	for _, p := range b.Workers {
		configs = append(configs, b.machineConfig(cluster, p))
	}
	return digest(configs)
}

// checkSize leaves alone a cluster whose machines stay as they are: their user data has been taken.
func (r resolver) checkSize(next *blueprint) *refusal {
	if !r.isNew && next.bootstrapDigest(r.xr.Name) == r.last.bootstrapDigest(r.xr.Name) {
		return nil
	}
	if size := len(encode(next)); size > maxBlueprintBytes {
		return refuse(platformv1.ReasonLimitExceeded, "the spec and the settings of CloudProfile %s have %d bytes together, and a cluster can keep %d", r.profile.Name, size, maxBlueprintBytes)
	}
	return cmp.Or(next.checkUserData(r.xr.Name, r.profile.Spec.Limits, nil), r.checkSizeWithSecrets(next))
}

// checkSizeWithSecrets takes the word of the provider, which has checked the profile with its Secrets' content.
func (r resolver) checkSizeWithSecrets(next *blueprint) *refusal {
	if !r.refresh || r.profile.GetCondition(xpv2.TypeReady).ObservedGeneration != r.profile.Generation {
		return nil
	}
	i := slices.IndexFunc(r.profile.Spec.Versions, func(image platformv1.Image) bool { return image.Format == next.ControlPlane.Image.Format })
	for _, problem := range r.profile.Status.Problems {
		if problem.Reason == platformv1.ReasonUserDataTooLarge && problem.Field == versionField(i) {
			return refuse(problem.Reason, "with the Secrets of CloudProfile %s, %s", r.profile.Name, problem.Message)
		}
	}
	return nil
}

func versionField(i int) string { return fmt.Sprintf("spec.versions[%d]", i) }
