package kinds

import (
	"encoding/base64"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

var userData = Kind{
	Name: "UserData", Terraform: "cloudstack_user_data",
	Description: "It is a script or cloud-config that CloudStack stores, for a Template to link to.",
	Fields: map[string]string{
		"name":     "Its name.",
		"userdata": "The key of a Secret in this namespace that holds the content, as plain text.",
		"params":   "The names of the variables that the content uses.",
	},
	Lengths: map[string]int{"name": maxText},
	Configure: func(r *config.Resource) {
		// Were it required, upjet would also look up the empty reference in initProvider.
		content := r.TerraformResource.Schema["userdata"]
		content.Sensitive, content.Required, content.Optional, content.Computed = true, false, true, true
		r.TerraformConfigurationInjector = func(_, params map[string]any) error {
			if content, given := params["userdata"].(string); given {
				params["userdata"] = base64.StdEncoding.EncodeToString([]byte(content))
			}
			return nil
		}
	},
	Key: []string{"name"}, Find: findUserData,
	Create: func(_ *Session, d *schema.ResourceData, upstream func() error) error {
		if text(d, "userdata") == "" {
			return lifecycle.Invalid("userdataSecretRef must name a key of a Secret that exists, and is not empty")
		}
		return upstream()
	},
	Read: readUserData,
}

func findUserData(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().User.NewListUserDataParams()
	p.SetName(text(want, "name"))
	list, err := s.sdk().User.ListUserData(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.UserData, func(u *sdk.UserData) (string, bool) { return u.Id, named(want, u.Name) }), nil
}

// readUserData looks first, because the read panics on an empty list.
func readUserData(s *Session, d *schema.ResourceData, upstream func() error) error {
	_, count, err := s.sdk().User.GetUserDataByID(d.Id())
	if count == 0 {
		d.SetId("")
		return nil
	} else if err != nil {
		return err
	}
	return upstream()
}
