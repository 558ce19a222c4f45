// Package kinds is the allow-list of Terraform resources that become Kubernetes kinds. Each file
// picks one resource's fields, describes them, and corrects what its Terraform code gets wrong.
//
// cmd/generate reads this package, so it must not import the generated types.
package kinds

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crossplane/upjet/v2/pkg/config"
	"github.com/crossplane/upjet/v2/pkg/registry"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	terraform "github.com/terraform-providers/terraform-provider-cloudstack/cloudstack"

	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

const apis = "github.com/provider-cloudstack/provider-cloudstack/apis/"

// All returns the kinds.
func All() []Kind {
	return []Kind{template, sshKeyPair, userData, project, securityGroup, securityGroupRule, disk, nic, staticNAT, staticRoute}
}

// A Kind makes one Terraform resource a managed resource.
type Kind struct {
	Name, Terraform, Description string
	// Fields describes each field that the kind has, by its Terraform path. The others are left out.
	// Above all that is those that name an account or a project, which only a provider config may do.
	Fields map[string]string
	// Lengths has the most characters that CloudStack takes for a field, which admission then enforces.
	Lengths map[string]int
	// Links gives the kind that a field may take its ID from, by its path below apis.
	Links map[string]string
	// Configure changes the schema or upjet's settings. It may be nil.
	Configure func(*config.Resource)

	// Key lists the fields by which Find looks.
	Key []string
	// Find returns the IDs of the resources that a spec asks for, whoever made them.
	Find func(s *Session, want *schema.ResourceData) ([]string, error)
	// Salvage decides whether to keep what an interrupted create left, and removes it if not. It may be nil.
	Salvage func(s *Session, id string) (kept bool, err error)
	// Irreplaceable resources are not made again if they vanish.
	Irreplaceable bool
	// HasParts is true if an update creates resources of their own. Its Read then heeds Session.TakesParts.
	HasParts bool

	// Each of these runs in place of Terraform's own operation, unless it is nil.
	Create, Read, Update, Delete Override
}

// An Override carries out an operation. upstream is Terraform's version of it.
type Override func(s *Session, d *schema.ResourceData, upstream func() error) error

type terraformFunc = func(*schema.ResourceData, any) error

// Resource returns upjet's configuration of the kind. Its operations take a *Session as their meta.
func (k Kind) Resource() *config.Resource {
	tf := terraform.Provider().ResourcesMap[k.Terraform]
	r := config.DefaultResource(k.Terraform, tf, nil, &registry.Resource{Description: k.Description})
	r.Kind, r.ExternalName = k.Name, config.IdentifierFromProvider
	r.ExternalName.OmittedFields = k.describe("", tf)
	// A spec stays as it was written.
	r.LateInitializer.IgnoredFields = slices.Sorted(maps.Keys(k.Fields))
	for field, target := range k.Links {
		r.References[field] = config.Reference{Type: apis + target, Extractor: apis + "extras.ReadyID()"}
	}
	if k.Configure != nil {
		k.Configure(r)
	}
	inject := r.TerraformConfigurationInjector
	r.TerraformConfigurationInjector = func(spec, params map[string]any) error {
		if inject != nil {
			if err := inject(spec, params); err != nil {
				return err
			}
		}
		return refuseExpressions(params)
	}

	hidden := r.ExternalName.OmittedFields
	tf.Exists = nil                                                  //nolint:staticcheck // Read tells the same.
	tf.Create = operation(tf.Create, checkingTags(k.Create), hidden) //nolint:staticcheck // The Terraform provider still uses these four.
	tf.Read = operation(tf.Read, k.Read, hidden)                     //nolint:staticcheck // As above.
	tf.Update = operation(tf.Update, checkingTags(k.Update), hidden) //nolint:staticcheck // As above.
	tf.Delete = operation(tf.Delete, k.Delete, hidden)               //nolint:staticcheck // As above.
	return r
}

// describe returns the paths of the fields that are left out. They stay in the schema, since
// Terraform's code reads them, but can no longer differ from a spec.
func (k Kind) describe(prefix string, resource *schema.Resource) (hidden []string) {
	for _, name := range slices.Sorted(maps.Keys(resource.Schema)) {
		field := resource.Schema[name]
		description, kept := k.Fields[prefix+name]
		field.Description = description
		if most, limited := k.Lengths[prefix+name]; limited {
			field.Description += fmt.Sprintf("\n+kubebuilder:validation:MaxLength=%d", most)
		}
		if nested, ok := field.Elem.(*schema.Resource); ok && kept {
			hidden = append(hidden, k.describe(prefix+name+".", nested)...)
		}
		if !kept {
			field.Computed, field.ForceNew, field.Default = true, false, nil
			hidden = append(hidden, prefix+name)
		}
	}
	return hidden
}

func operation(upstream terraformFunc, override Override, hidden []string) terraformFunc {
	if upstream == nil {
		return nil
	}
	return func(d *schema.ResourceData, meta any) error {
		s := meta.(*Session)
		// A read fills in the owner's names, which the next operation would look up again, loosely.
		for _, field := range hidden {
			if _, text := d.Get(field).(string); text && !strings.Contains(field, ".") {
				set(d, field, "")
			}
		}
		run := func() error { return upstream(d, s.sdk()) }
		if override == nil {
			return s.record(run())
		}
		return s.record(override(s, d, run))
	}
}

// maxText is the size of most of CloudStack's columns for text.
const maxText = 255

// checkingTags refuses the tags that CloudStack would cut, or would refuse only once their resource is made.
func checkingTags(override Override) Override {
	return func(s *Session, d *schema.ResourceData, upstream func() error) error {
		tags, _ := d.Get("tags").(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			for _, part := range []string{key, fmt.Sprint(tags[key])} {
				if part == "" || utf8.RuneCountInString(part) > maxText {
					return lifecycle.Invalid("tags has %.40q, whose key and value must each have 1 to %d characters", key, maxText)
				}
			}
		}
		if override == nil {
			return upstream()
		}
		return override(s, d, upstream)
	}
}

// expression is the start of what upjet would evaluate as a call of one of Terraform's functions.
var expression = regexp.MustCompile(`\$\{\w+\s*\(`)

func refuseExpressions(params map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if found := expression.FindString(fmt.Sprint(params[name])); found != "" {
			return fmt.Errorf("%s must not contain %q, which would be run as a function", name, found)
		}
	}
	return nil
}

// require makes fields required that Terraform's code, or CloudStack, cannot do without.
func require(r *config.Resource, fields ...string) {
	for _, field := range fields {
		r.TerraformResource.Schema[field].Optional, r.TerraformResource.Schema[field].Required = false, true
	}
}
