package kinds

import (
	"unicode/utf8"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// maxNewProjectName leaves room for PrjAcct- and a domain's number in the 100 characters of an account's name.
const maxNewProjectName = 86

var project = Kind{
	Name: "Project", Terraform: "cloudstack_project",
	Description: "It is a project that the provider config's account owns, for other provider configs to work in.",
	Fields: map[string]string{
		"name":        "Its name.",
		"displaytext": "A description. It defaults to the name.",
	},
	Lengths:   map[string]int{"name": maxText, "displaytext": maxText},
	Configure: func(r *config.Resource) { r.TerraformResource.Schema["displaytext"].Computed = true },
	Key:       []string{"name"}, Find: findProject,
	Create: func(_ *Session, d *schema.ResourceData, upstream func() error) error {
		if utf8.RuneCountInString(text(d, "name")) > maxNewProjectName {
			return lifecycle.Invalid(
				"name may have at most %d characters, because CloudStack names the project's account after it", maxNewProjectName)
		}
		return upstream()
	},
	// For a project that is gone, the read and the delete both turn to any other of the same name.
	Read: func(_ *Session, d *schema.ResourceData, upstream func() error) error {
		id := d.Id()
		err := upstream()
		if d.Id() != id {
			d.SetId("")
		}
		return err
	},
	Delete: func(s *Session, d *schema.ResourceData, _ func() error) error {
		_, err := s.sdk().Project.DeleteProject(s.sdk().Project.NewDeleteProjectParams(d.Id()))
		return err
	},
}

func findProject(s *Session, want *schema.ResourceData) ([]string, error) {
	p := s.sdk().Project.NewListProjectsParams()
	p.SetName(text(want, "name"))
	list, err := s.sdk().Project.ListProjects(p)
	if err != nil {
		return nil, err
	}
	return idsOf(list.Projects, func(p *sdk.Project) (string, bool) { return p.Id, named(want, p.Name) }), nil
}
