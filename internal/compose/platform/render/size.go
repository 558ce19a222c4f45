package render

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"net/url"

	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/blueprint"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

const defaultUserDataBytes = 32768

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
	_, _ = writer.Write(blueprint.Encode(config)) // A buffer takes everything.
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
	return size + len(url.PathEscape(string(blueprint.Encode(config))))
}

// Config returns that of a pool's machines, or the control plane's.
func (c Cluster) Config(p blueprint.Pool) bootstrapv1.KubeadmConfigSpec {
	if p.Role() == platformv1.RoleControlPlane {
		return c.ControlPlaneConfig()
	}
	return c.MachineConfig(p)
}

// CheckUserData finds a pool whose user data CloudStack would refuse.
func (c Cluster) CheckUserData(limits platformv1.Limits, files map[string][]byte) *problem.Problem {
	limit := int(ptr.Deref(limits.UserDataBytes, defaultUserDataBytes))
	for _, p := range c.Pools() {
		if size := UserDataSize(c.Config(p), p.Role(), files); size > limit {
			return problem.New(platformv1.ReasonUserDataTooLarge, "the user data of %s would be about %d bytes, and CloudStack takes %d; "+
				"if its setting vm.userdata.max.length is higher, say so in the profile's limits.userDataBytes", p, size, limit).At("spec")
		}
	}
	return nil
}
