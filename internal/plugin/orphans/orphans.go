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
		s.skip(a.source, err)
		return nil
	}
	for _, err := range before.errs {
		s.skip(a.source, err)
	}
	if s.owners, err = listOwners(ctx, s.Kube, a.Installation, s.Namespace); err != nil {
		return err
	}
	if s.CAPC != nil {
		if s.capc, err = capcUIDs(ctx, s.CAPC); err != nil {
			return err
		}
	}

	var after *inventory
	for _, it := range before.items {
		result, evidence := s.judge(it)
		key := fmt.Sprint(a.Client.URL(), it.ID, result)
		if result == owned || seen.Has(key) {
			continue
		}
		seen.Insert(key)
		if result == foreign {
			s.OfOtherInstallations++
			continue
		}
		if after == nil {
			if after, err = takeInventory(ctx, a.Client); err != nil {
				return err
			}
		}
		isSame := func(again item) bool { return again.ID == it.ID && again.Marks.Owner == it.Marks.Owner }
		if !slices.ContainsFunc(after.items, isSame) && len(after.errs) == len(before.errs) {
			continue
		}
		found := Resource{Kind: it.kind, ID: it.ID, Name: it.Name, Endpoint: a.Client.URL(), Created: it.Created, Evidence: evidence}
		if !it.Created.IsZero() {
			found.AgeSeconds = new(int64(time.Since(it.Created).Seconds()))
		}
		list := map[verdict]*[]Resource{orphan: &s.Orphans, pending: &s.Pending, unjudged: &s.Unjudged}[result]
		*list = append(*list, found)
	}
	return nil
}

func (s *search) skip(source string, err error) {
	s.Unsearched = append(s.Unsearched, fmt.Sprintf("%s: %v", source, err))
}

func (s *search) judge(it item) (verdict, string) {
	switch {
	case it.Marks.Marked():
		return s.judgeMarked(it)
	case s.owners.inUse.Has(it.ID):
	case len(marker.Origins(it.Tags)) > 0:
		return s.judgeKept(it)
	case it.left != "" && it.maybeInUse:
		return unjudged, it.left
	case it.left != "":
		return orphan, it.left
	case capc.Made(it.Tags):
		return s.judgeCAPC(it)
	}
	return owned, ""
}

func (s *search) judgeMarked(it item) (verdict, string) {
	owner := it.Marks.Owner
	if owner.Installation != s.owners.hash {
		return foreign, ""
	}
	if it.SetAside && !s.owners.inUse.Has(it.ID) {
		return s.judgeSetAside(it)
	}
	// Use counts too, since an ACL list or an affinity group cannot record who shares it.
	if s.owners.living.HasAny(it.Marks.Keepers()...) || s.owners.inUse.Has(it.ID) {
		return owned, ""
	}
	for _, keeper := range append(it.Marks.Keepers(), owner) {
		namespace, known := s.owners.namespaces[keeper.Namespace]
		if !known && s.Namespace != "" {
			return unjudged, "its marker is of another namespace, or of one that is gone; search with -A"
		}
		if composite := s.owners.unsettled[namespace]; known && composite != "" {
			return unjudged, fmt.Sprintf("no object has its marker, but %s in namespace %s is not ready, and may yet find it", composite, namespace)
		}
	}
	where := "a namespace that no longer exists"
	if namespace, known := s.owners.namespaces[owner.Namespace]; known {
		where = "namespace " + namespace + ", where no object has that marker"
	}
	return orphan, fmt.Sprintf("it is marked %s, for installation %q and %s%s", owner, s.owners.installation, where, usedBy(it))
}

// judgeSetAside ignores the marker, because a new object of the same name has that marker too.
func (s *search) judgeSetAside(it item) (verdict, string) {
	if s.owners.pending == nil {
		return unjudged, "it was set aside until CloudStack expunges its VMs, and you may not list the PendingDeletions"
	}
	p, found := s.owners.pending[it.ID]
	if !found {
		return orphan, "it was set aside until CloudStack expunges its VMs, and no PendingDeletion here will delete it then" + usedBy(it)
	}
	from := p.Spec.Object
	return pending, fmt.Sprintf("PendingDeletion %s has it from %s %s/%s: %s", p.Name, from.Kind, from.Namespace, from.Name, p.Status.Message)
}

func (s *search) judgeCAPC(it item) (verdict, string) {
	uids := capc.Users(it.Tags)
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
