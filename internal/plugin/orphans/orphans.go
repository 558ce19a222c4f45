// Package orphans finds what we, CAPC or a cluster's own software made, and what has no living owner. It only reports.
package orphans

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/marker"
)

// Options say where to look.
type Options struct {
	Kube client.Client
	Pool *cloudstack.Pool
	// Namespace limits the search to its credentials and its resources. It is empty for all.
	Namespace string
	// Secrets are further credentials, each used for its own account and for each of Projects.
	Secrets  []types.NamespacedName
	Projects []string
	// CAPC is CAPC's management cluster. It may be nil.
	CAPC     client.Client
	Progress func(format string, args ...any)
}

type search struct {
	Options
	Report
	owners *owners
	// capc has the UIDs of CAPC's living clusters. It is nil if they are not known.
	capc sets.Set[string]
}

type verdict int

const (
	owned verdict = iota
	orphan
	unjudged
	pending
	foreign
)

// Run searches every account that the management cluster has keys for.
func Run(ctx context.Context, o Options) (Report, error) {
	s := &search{Options: o, Report: Report{Orphans: []Resource{}, Unjudged: []Resource{}, Pending: []Resource{}, Unsearched: []string{}}}
	accounts, err := s.accounts(ctx)
	if err != nil {
		return s.Report, err
	}
	if len(accounts)+len(s.Unsearched) == 0 {
		return s.Report, errors.New("found no provider config or profile to take CloudStack's keys from; name a Secret with --secret")
	}
	seen := sets.New[string]()
	for _, a := range accounts {
		o.Progress("Searching %s with %s", a.Client.URL(), a.source)
		if err := s.searchAccount(ctx, a, seen); err != nil {
			return s.Report, err
		}
	}
	return s.Report, context.Cause(ctx)
}

// searchAccount reads the owners between two looks at CloudStack. An object exists before its resource
// and after it, so one that is coming or going meanwhile cannot seem to have left an orphan.
func (s *search) searchAccount(ctx context.Context, a account, seen sets.Set[string]) error {
	before, err := takeInventory(ctx, a.Client)
	if err != nil {
		s.Unsearched = append(s.Unsearched, fmt.Sprintf("%s: %v", a.source, err))
		return nil
	}
	for _, err := range before.errs {
		s.Unsearched = append(s.Unsearched, fmt.Sprintf("%s: %v", a.source, err))
	}
	if s.owners, err = listOwners(ctx, s.Kube, s.Namespace); err != nil {
		return err
	}
	if s.CAPC != nil {
		if s.capc, err = capcUIDs(ctx, s.CAPC); err != nil {
			return err
		}
	}

	index := s.owners.under(a.Installation)
	var after *inventory
	for _, it := range before.items {
		verdict, evidence := s.judge(it, index)
		key := fmt.Sprint(a.Client.URL(), it.id, verdict)
		if verdict == owned || seen.Has(key) {
			continue
		}
		seen.Insert(key)
		if verdict == foreign {
			s.OfOtherInstallations++
			continue
		}
		if after == nil {
			if after, err = takeInventory(ctx, a.Client); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(after.items, func(again item) bool {
			return again.id == it.id && again.marks.Owner == it.marks.Owner
		}) && len(after.errs) == len(before.errs) {
			continue
		}
		found := Resource{Kind: it.kind, ID: it.id, Name: it.name, Endpoint: a.Client.URL(), Created: it.created, Evidence: evidence}
		if !it.created.IsZero() {
			found.AgeSeconds = new(int64(time.Since(it.created).Seconds()))
		}
		switch verdict {
		case orphan:
			s.Orphans = append(s.Orphans, found)
		case pending:
			s.Pending = append(s.Pending, found)
		default:
			s.Unjudged = append(s.Unjudged, found)
		}
	}
	return nil
}

func (s *search) judge(it item, l markerIndex) (verdict, string) {
	switch {
	case it.marks.Marked():
		return s.judgeMarked(it, l)
	case l.inUse.Has(it.id):
	case len(marker.Origins(it.tags)) > 0:
		return judgeKept(it, l)
	case it.left != "" && it.maybeInUse:
		return unjudged, it.left
	case it.left != "":
		return orphan, it.left
	case capc.Made(it.tags):
		return s.judgeCAPC(it)
	}
	return owned, ""
}

func (s *search) judgeMarked(it item, l markerIndex) (verdict, string) {
	owner := it.marks.Owner
	if owner.Installation != l.hash {
		return foreign, ""
	}
	if it.setAside && !l.inUse.Has(it.id) {
		return s.judgeSetAside(it)
	}
	// Use counts too, since an ACL list or an affinity group cannot record who shares it.
	if l.living.HasAny(it.marks.Keepers()...) || l.inUse.Has(it.id) {
		return owned, ""
	}
	for _, keeper := range append(it.marks.Keepers(), owner) {
		namespace, known := l.namespaces[keeper.Namespace]
		if !known && s.Namespace != "" {
			return unjudged, "its marker is of another namespace, or of one that is gone; search with -A"
		}
		if composite := s.owners.unsettled[namespace]; known && composite != "" {
			return unjudged, fmt.Sprintf("no object has its marker, but %s in namespace %s is not ready, and may yet find it", composite, namespace)
		}
	}
	where := "a namespace that no longer exists"
	if namespace, known := l.namespaces[owner.Namespace]; known {
		where = "namespace " + namespace + ", where no object has that marker"
	}
	return orphan, fmt.Sprintf("it is marked %s, for installation %q and %s%s", owner, l.installation, where, usedBy(it))
}

// judgeSetAside does not go by the marker, which the object's successor has too.
func (s *search) judgeSetAside(it item) (verdict, string) {
	if s.owners.pending == nil {
		return unjudged, "it was set aside until CloudStack expunges its VMs, and you may not list the PendingDeletions"
	}
	p, found := s.owners.pending[it.id]
	if !found {
		return orphan, "it was set aside until CloudStack expunges its VMs, and no PendingDeletion here will delete it then" + usedBy(it)
	}
	from := p.Spec.Object
	return pending, fmt.Sprintf("PendingDeletion %s has it from %s %s/%s: %s", p.Name, from.Kind, from.Namespace, from.Name, p.Status.Message)
}

func (s *search) judgeCAPC(it item) (verdict, string) {
	uids := capc.Users(it.tags)
	tagged := "it has CAPC's tag " + capc.TagCreated + " and no cluster's"
	if len(uids) > 0 {
		tagged = "it has CAPC's tags for CloudStackCluster " + strings.Join(uids, ", ")
	}
	switch {
	case s.capc.HasAny(uids...):
		return owned, ""
	case it.vms > 0 && s.capc != nil && len(uids) == 0:
		// CAPC forgets to tag a new address for its cluster. The network gets the verdict.
		return owned, ""
	case it.vms > 0 && s.capc == nil:
		return unjudged, tagged + usedBy(it) + "; name CAPC's management cluster with --from-context"
	case it.vms > 0:
		return unjudged, tagged + ", which CAPC's management cluster lacks" + usedBy(it) + "; the cluster may have been moved"
	case s.capc != nil:
		return orphan, tagged + ", no such cluster is in CAPC's management cluster, and no VM uses it"
	}
	return orphan, tagged + ", and no VM uses it"
}

func usedBy(it item) string {
	if it.vms == 0 {
		return ""
	}
	return fmt.Sprintf("; %d VMs use it", it.vms)
}
