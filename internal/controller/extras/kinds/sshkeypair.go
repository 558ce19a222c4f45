package kinds

import (
	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

var sshKeyPair = Kind{
	Name: "SSHKeyPair", Terraform: "cloudstack_ssh_keypair",
	Description: "It is a key that VMs can be deployed with. Its external name is its name.",
	Fields: map[string]string{
		"name": "The name by which machines ask for it.",
		"public_key": "A public key in OpenSSH's format. Without one, CloudStack makes a pair, " +
			"and the private key goes to the connection Secret.",
		"private_key": "The private key, if CloudStack made the pair.",
		"fingerprint": "The public key's fingerprint.",
	},
	Lengths: map[string]int{"name": maxText, "public_key": 5120},
	Configure: func(r *config.Resource) {
		r.TerraformResource.Schema["private_key"].Sensitive = true
		r.Sensitive.AdditionalConnectionDetailsFn = func(state map[string]any) (map[string][]byte, error) {
			if key, _ := state["private_key"].(string); key != "" {
				return map[string][]byte{"privateKey": []byte(key)}, nil
			}
			return nil, nil
		}
	},
	Key: []string{"name"}, Find: findKeyPair, Salvage: salvageKeyPair,
	Create: func(s *Session, d *schema.ResourceData, upstream func() error) error {
		if text(d, "public_key") == "" && !s.KeepsSecrets {
			return lifecycle.Invalid("set publicKey, or writeConnectionSecretToRef to receive the private key, which CloudStack tells only once")
		}
		return upstream()
	},
}

func findKeyPair(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().SSH.NewListSSHKeyPairsParams()
	p.SetName(text(want, "name"))
	list, err := s.sdk().SSH.ListSSHKeyPairs(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.SSHKeyPairs, func(k *sdk.SSHKeyPair) (string, bool) { return k.Name, named(want, k.Name) }), nil
}

// salvageKeyPair removes a pair whose private key was in the reply that got lost.
func salvageKeyPair(s *Session, name string) (kept bool, err error) {
	if text(s.Want, "public_key") != "" {
		return true, nil
	}
	_, err = s.sdk().SSH.DeleteSSHKeyPair(s.sdk().SSH.NewDeleteSSHKeyPairParams(name))
	return false, err
}
