package kinds

import (
	"cmp"
	"slices"
	"strings"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

const allZones = "all"

var template = Kind{
	Name: "Template", Terraform: "cloudstack_template",
	Description: "It is an image that CloudStack downloads, and is ready once VMs can boot from it.",
	Fields: map[string]string{
		"name":                          "The name by which machines ask for it.",
		"display_text":                  "A description. It defaults to the name.",
		"url":                           "Where CloudStack downloads the image from.",
		"format":                        "One of OVA, QCOW2, RAW, VHD and VMDK.",
		"hypervisor":                    "The hypervisor that runs it, such as KVM.",
		"os_type":                       "The description or ID of its guest OS type, such as Ubuntu 24.04 LTS.",
		"zone":                          "The name or ID of its zone, or all.",
		"is_dynamically_scalable":       "Whether its VMs can be resized while they run.",
		"is_extractable":                "Whether the image may be downloaded from CloudStack.",
		"is_featured":                   "Whether it is listed as featured, which needs an administrator.",
		"is_public":                     "Whether every account may use it.",
		"password_enabled":              "Whether its guests ask CloudStack for a password.",
		"for_cks":                       "Whether CloudStack's Kubernetes service may use it.",
		"is_ready":                      "Whether the download is complete.",
		"tags":                          "Its tags.",
		"userdata_link":                 "At most one piece of user data that its VMs get.",
		"userdata_link.userdata_id":     "The ID of the user data.",
		"userdata_link.userdata_policy": "What a VM's own user data does to it. ALLOWOVERRIDE, the default, or APPEND or DENYOVERRIDE.",
	},
	Lengths: map[string]int{"name": maxText, "display_text": 4096, "url": 2048},
	Links:   map[string]string{"userdata_link.userdata_id": "extras/v1alpha1.UserData"},
	Configure: func(r *config.Resource) {
		require(r, "zone")
		// The update ignores it, and would be tried for ever.
		r.TerraformResource.Schema["is_public"].ForceNew = true
	},
	Key: []string{"name", "zone"}, Find: findTemplate,
	Create: createTemplate, Read: readTemplate, Update: updateTemplate,
}

func findTemplate(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().Template.NewListTemplatesParams("self")
	p.SetName(text(want, "name"))
	p.SetShowunique(true)
	if text(want, "zone") != allZones {
		zone, err := s.env.Cloud.LookupZone(s.ctx, ref(want, "zone"))
		if err != nil {
			return nil, err
		}
		p.SetZoneid(zone.ID)
	}
	list, err := s.sdk().Template.ListTemplates(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.Templates, func(t *sdk.Template) (string, bool) { return t.Id, named(want, t.Name) }), nil
}

// osTypeID is needed because the create drops an OS type that it cannot find, or finds twice.
func osTypeID(s *Session, d *schema.ResourceData) (string, error) {
	want := ref(d, "os_type")
	if want.ID != "" {
		return want.ID, nil
	}
	p := s.sdk().GuestOS.NewListOsTypesParams()
	p.SetDescription(want.Name)
	list, err := s.sdk().GuestOS.ListOsTypes(p)
	if err != nil {
		return "", err
	}
	var near []string
	for _, osType := range list.OsTypes {
		if osType.Description == want.Name {
			return osType.Id, nil
		}
		near = append(near, osType.Description)
	}
	return "", lifecycle.Blocked(cloudv1.ReasonNotFound,
		"OS type %q not found; like it: %s", want.Name, cmp.Or(lifecycle.Listed(near), "none"))
}

func createTemplate(s *Session, d *schema.ResourceData, upstream func() error) error {
	osType, err := osTypeID(s, d)
	if err != nil {
		return err
	}
	ids := map[string]string{"os_type": osType, "zone": allZones}
	if text(d, "zone") != allZones {
		zone, err := s.env.Cloud.LookupZone(s.ctx, ref(d, "zone"))
		if err != nil {
			return err
		}
		ids["zone"] = zone.ID
	}
	// A download can take hours. The create gives up after one look, and the reads follow it.
	set(d, "is_ready_timeout", 0)
	if err := withIDs(d, ids, upstream); err != nil && !strings.HasPrefix(err.Error(), "Timeout while waiting for template") {
		return err
	}
	return nil
}

func readTemplate(s *Session, d *schema.ResourceData, upstream func() error) error {
	p := s.sdk().Template.NewListTemplatesParams("executable")
	p.SetId(d.Id())
	list, err := s.sdk().Template.ListTemplates(p)
	if s.absent() || err == nil && len(list.Templates) == 0 {
		d.SetId("")
		return nil
	} else if err != nil {
		return err
	}
	// There is a row for each zone.
	if i := slices.IndexFunc(list.Templates, func(t *sdk.Template) bool { return !t.Isready }); i >= 0 {
		s.Pending = "the download in zone " + list.Templates[i].Zonename + " is at: " + cmp.Or(list.Templates[i].Status, "its start")
	}
	// The read takes the policy from the last state, and the zone from whichever row comes first.
	if t := list.Templates[0]; t.Userdataid != "" {
		set(d, "userdata_link", []any{map[string]any{"userdata_id": t.Userdataid, "userdata_policy": t.Userdatapolicy}})
	}
	zone := text(s.Want, "zone")
	err = upstream()
	if zone == allZones || slices.ContainsFunc(list.Templates, func(t *sdk.Template) bool { return zone == t.Zonename || zone == t.Zoneid }) {
		set(d, "zone", zone)
	}
	return err
}

func updateTemplate(s *Session, d *schema.ResourceData, upstream func() error) error {
	osType, err := osTypeID(s, d)
	if err != nil {
		return err
	}
	return withIDs(d, map[string]string{"os_type": osType, "zone": text(d, "zone")}, upstream)
}
