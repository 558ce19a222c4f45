package kinds

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/apache/cloudstack-go/v2/cloudstack"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// A Session is one reconcile over one object: a read, and then perhaps one change in the background.
type Session struct {
	// Want is the spec. An operation's own data has the last state too.
	Want *schema.ResourceData
	// KeepsSecrets is true if the object has a connection Secret.
	KeepsSecrets bool
	// Deleting is true if the object has been deleted.
	Deleting bool
	// TakesParts is true if the parts that the spec lists are the object's, even those that its state lacks:
	// in an import, and after a change that may have been interrupted.
	TakesParts bool

	// Pending is set by a read, and says why a resource that exists is not ready.
	Pending string
	// Failure is the error of the last operation, with its reason. upjet hands on only its text.
	Failure error

	// ctx outlasts the reconcile, as a change does.
	ctx     context.Context
	env     *lifecycle.Env
	adapter *cloudstack.SDKAdapter
}

// NewSession returns a Session that calls through env's client.
func NewSession(ctx context.Context, env *lifecycle.Env, want *schema.ResourceData) *Session {
	ctx = context.WithoutCancel(ctx)
	return &Session{Want: want, ctx: ctx, env: env, adapter: env.Cloud.SDKAdapter(ctx)}
}

// Changed reports whether the session may have changed anything in CloudStack.
func (s *Session) Changed() bool { return s.adapter.Changed() }

// Find returns the ID of the resource that the spec asks for, or "" if there is none.
func (s *Session) Find(k Kind) (string, error) {
	ids, err := k.Find(s, s.Want)
	switch {
	case err != nil:
		return "", s.record(err)
	case len(ids) > 1:
		return "", lifecycle.Blocked(cloudv1.ReasonAmbiguous, "%d resources in CloudStack match the spec: %s", len(ids), lifecycle.Listed(ids))
	case len(ids) == 1:
		return ids[0], nil
	}
	return "", nil
}

// Salvage reports whether what an interrupted create left is of use. If not, it is removed.
func (s *Session) Salvage(k Kind, id string) (kept bool, err error) {
	if k.Salvage == nil {
		return true, nil
	}
	kept, err = k.Salvage(s, id)
	return kept, s.record(err)
}

func (s *Session) sdk() *sdk.CloudStackClient { return s.adapter.SDK }

// record gives an error its reason. That of the SDK or of Terraform's code has lost it.
func (s *Session) record(err error) error {
	switch {
	case err == nil, lifecycle.ReasonOf(err) != cloudv1.ReasonKubernetesError:
		s.Failure = err
	case s.adapter.Failure() != nil:
		s.Failure = s.adapter.Failure()
	default:
		s.Failure = lifecycle.Blocked(cloudv1.ReasonCloudStackError, "%w", err)
	}
	return s.Failure
}

// absent reports whether the last call failed only because CloudStack knows nothing of its ID.
func (s *Session) absent() bool { return cloudstack.IsNotFound(s.adapter.Failure()) }

// ref reads a field that takes a name or an ID.
func ref(d *schema.ResourceData, field string) cloudstack.Ref {
	if value := text(d, field); !sdk.IsID(value) {
		return cloudstack.Ref{Name: value}
	}
	return cloudstack.Ref{ID: text(d, field)}
}

// withIDs runs an operation with IDs in place of names, since Terraform's code trusts any lone hit of
// a search by keyword.
func withIDs(d *schema.ResourceData, ids map[string]string, run func() error) error {
	for field, id := range ids {
		defer set(d, field, d.Get(field))
		set(d, field, id)
	}
	return run()
}

// idsOf returns the IDs of the rows that match.
func idsOf[T any](rows []*T, match func(*T) (id string, matches bool)) []string {
	var ids []string
	for _, row := range rows {
		if id, matches := match(row); matches {
			ids = append(ids, id)
		}
	}
	return ids
}

// named compares as CloudStack's database does, whose filters also match parts of a name.
func named(d *schema.ResourceData, name string) bool { return strings.EqualFold(text(d, "name"), name) }

func text(d *schema.ResourceData, field string) string { return d.Get(field).(string) }

// set can fail only for a field or a type that the schema lacks, which is a bug.
func set(d *schema.ResourceData, field string, value any) {
	if err := d.Set(field, value); err != nil {
		panic(fmt.Sprintf("cannot set %s: %v", field, err))
	}
}
