package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/plugin/graph"
)

// mistyped matches each of a server-side apply's complaints about an unknown field or a wrong type.
var mistyped = regexp.MustCompile(`(?m)(?:^|\s)\.([\w.\[\]="/-]+): (.*)$`)

// checkName reports whether an object's name and namespace can stand in a request. A cluster's name is a label's value too.
func (c *checker) checkName(d *Document) bool {
	name, namespace := d.Object.GetName(), d.Object.GetNamespace()
	faults := validation.IsDNS1123Subdomain(name)
	if kind := d.Object.GetKind(); len(faults) == 0 && (d.is(kindCluster) || kind == platformv1.ClaimKind || kind == platformv1.ClusterKind) {
		faults = validation.IsValidLabelValue(name)
	}
	switch {
	case name == "":
		add(&c.Problems, d.at("metadata.name"), ReasonInvalid, "the object has no name")
	case len(faults) > 0:
		add(&c.Problems, d.at("metadata.name"), ReasonInvalid, "%q cannot be a name: %s", name, faults[0])
	}
	namespaceFaults := validation.IsDNS1123Label(cmp.Or(namespace, metav1.NamespaceDefault))
	if len(namespaceFaults) > 0 {
		add(&c.Problems, d.at("metadata.namespace"), ReasonInvalid, "%q cannot be a namespace: %s", namespace, namespaceFaults[0])
	}
	return len(faults)+len(namespaceFaults) == 0
}

// validate has the API server judge an object, in a dry run. If it passes, the document becomes what
// would be stored: with defaults, and with the binding of a cluster that exists.
func (c *checker) validate(ctx context.Context, d *Document, newNamespaces sets.Set[string]) error {
	applied := d.Object.DeepCopy()
	// A template's empty variable gives a null, which kubectl apply and create take for an absent field.
	graph.Walk(applied.Object, func(parent map[string]any, field string) {
		if parent[field] == nil {
			delete(parent, field)
		}
	})
	applied.SetManagedFields(nil)
	applied.SetResourceVersion("")
	err := c.Kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.DryRunAll, client.ForceOwnership,
		client.FieldOwner("kubectl-cloudstack"))
	if namespace := d.Object.GetNamespace(); missesNamespace(err) {
		if !newNamespaces.Has(namespace) {
			add(&c.Warnings, d.at("metadata.namespace"), ReasonNotChecked, "namespace %s does not exist yet", namespace)
		}
		// The schema is the same everywhere, and is checked before the name.
		applied.SetNamespace(metav1.NamespaceDefault)
		err = c.Kube.Create(ctx, applied, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict))
		applied.SetNamespace(namespace)
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
	}

	var status apierrors.APIStatus
	switch {
	case err == nil:
		d.Object = applied
	case meta.IsNoMatchError(err):
		add(&c.Problems, d.at("apiVersion"), ReasonInvalid,
			"the management cluster does not serve %s in %s", d.Object.GetKind(), d.Object.GetAPIVersion())
	case !errors.As(err, &status) || status.Status().Code == http.StatusUnauthorized:
		return fmt.Errorf("cannot ask the management cluster: %w", err)
	case apierrors.IsForbidden(err) && lacksRight.MatchString(err.Error()):
		add(&c.Warnings, d.at(""), ReasonNotChecked, "its schema was not checked: %v", err)
	default:
		c.addRefusal(d, status.Status())
	}
	return nil
}

// lacksRight tells RBAC's refusal from that of an admission policy.
var lacksRight = regexp.MustCompile(`cannot (patch|create) resource`)

func missesNamespace(err error) bool {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	return apierrors.IsNotFound(err) && status != nil && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

func (c *checker) addRefusal(d *Document, status metav1.Status) {
	before := len(c.Problems)
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			// The server adds a cause without a field when it skipped its remaining rules.
			if cause.Field != "" && cause.Field != "<nil>" {
				add(&c.Problems, d.at(cause.Field), ReasonInvalid, "%s", cause.Message)
			}
		}
	}
	if len(c.Problems) == before {
		for _, match := range mistyped.FindAllStringSubmatch(status.Message, -1) {
			add(&c.Problems, d.at(match[1]), ReasonInvalid, "%s", match[2])
		}
	}
	if len(c.Problems) == before {
		add(&c.Problems, d.at(""), ReasonInvalid, "%s", status.Message)
	}
}
