// Package installer keeps a workload cluster's add-ons as they were taken, by server-side apply.
//
// Each add-on has a record in the cluster itself, with the objects that it took. An edit to the source therefore reaches
// nobody by itself, and the record moves and is restored with the objects that it describes.
package installer

import (
	"cmp"
	"context"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// An AddOn is one that the cluster is to have, or has had.
type AddOn struct {
	Name, Request string
	// Read is called only if the cluster has no record of this Request, and is told whether it has one of another.
	// For a removed add-on it is called only if there is none, and returns what the cluster was given by other means.
	Read func(ctx context.Context, recorded bool) ([]addon.Object, error)
}

// A Result is what has become of an add-on, or of the objects of a former one.
type Result struct {
	Name string
	// Record names the record, once some version has been applied in full.
	Record string
	// Digest is that of the objects that were taken for the request, if any.
	Digest string
	// Applied is true once all of those have been applied.
	Applied bool
	// Err is nil if the add-on is ready, or gone. Any other than a *Failure is about its source or its record.
	Err error
}

// pass is one visit to a cluster.
type pass struct {
	cluster client.Client
	manager *ssa.ResourceManager
	// wanted has every object of the wanted add-ons. If two have the same object, the later one's counts.
	wanted     map[identity]addon.Object
	identities map[identity]identity
}

// Sync applies the add-ons in order, prunes what none of them has any more, and looks at their workloads. With repair, it also
// applies again what has been applied before. An error means that the records could not be read, and that nothing was changed.
//
// Only the removed add-ons are uninstalled, since one that is merely unknown may be newer than a restored backup. There
// is a result for each add-on, and then for each removed one.
func Sync(ctx context.Context, cluster client.Client, addOns, removed []AddOn, repair bool) (_ []Result, err error) {
	p := &pass{
		cluster:    cluster,
		manager:    ssa.NewResourceManager(cluster, nil, ssa.Owner{Field: fieldOwner}),
		wanted:     map[identity]addon.Object{},
		identities: map[identity]identity{},
	}
	records := make([]*record, len(addOns))
	for i, a := range addOns {
		if records[i], err = p.load(ctx, a.Name); err != nil {
			return nil, err
		}
	}

	results := make([]Result, len(addOns))
	// An object may have moved to an add-on whose source cannot be read.
	mayPrune := true
	for i, a := range addOns {
		results[i] = Result{Name: a.Name, Err: p.take(ctx, records[i], a)}
		mayPrune = mayPrune && results[i].Err == nil
		for _, object := range records[i].Objects {
			p.wanted[p.identify(object)] = object
		}
	}
	for i, r := range records {
		results[i].Err = cmp.Or(results[i].Err, p.install(ctx, r, repair, mayPrune))
		if r.Request == addOns[i].Request {
			results[i].Digest = addon.Digest(r.Objects)
			results[i].Applied = r.Applied
		}
		if r.Adopted {
			results[i].Record = recordName(r.name)
		}
	}

	// One of them may be the successor of a removed one.
	allApplied := !slices.ContainsFunc(results, func(r Result) bool { return !r.Applied })
	for _, a := range removed {
		results = append(results, Result{Name: a.Name, Applied: true, Err: p.uninstall(ctx, a, allApplied)})
	}
	return results, nil
}

// take records the source's objects before any of them is applied, so that a crash leaves none unaccounted for.
func (p *pass) take(ctx context.Context, r *record, a AddOn) error {
	if r.Request == a.Request {
		return nil
	}
	objects, err := a.Read(ctx, r.Request != "")
	if err != nil {
		return err
	}
	next := *r
	next.Request = a.Request
	if addon.Digest(objects) != addon.Digest(r.Objects) {
		next.Objects = objects
		next.Applied = false
		next.Started = nil
		next.Former = p.namesOf(slices.Concat(r.Former, r.Objects))
	}
	if err := p.save(ctx, &next); err != nil {
		return err
	}
	*r = next
	return nil
}

func (p *pass) install(ctx context.Context, r *record, repair, mayPrune bool) error {
	if len(r.Objects) == 0 {
		return nil
	}
	if repair || !r.Applied {
		if err := p.applyAndRecord(ctx, r); err != nil {
			return err
		}
	}
	if mayPrune && len(r.Former) > 0 {
		if err := p.prune(ctx, r.Former, applied); err != nil {
			return err
		}
		r.Former = nil
		if err := p.save(ctx, r); err != nil {
			return err
		}
	}
	return p.checkWorkloads(ctx, r.Objects)
}

func (p *pass) applyAndRecord(ctx context.Context, r *record) error {
	started := len(r.Started)
	err := p.applyAll(ctx, r)
	if completed := err == nil && !r.Applied; completed {
		r.Applied = true
		r.Adopted = true
	} else if len(r.Started) == started {
		return err
	}
	return cmp.Or(err, p.save(ctx, r))
}

func (p *pass) uninstall(ctx context.Context, a AddOn, othersApplied bool) error {
	r, err := p.load(ctx, a.Name)
	if err != nil {
		return err
	}
	labels := applied
	if r.Request == "" {
		// It was removed before it had been taken over, so its objects have no label.
		labels = nil
		if r.Objects, err = a.Read(ctx, false); err != nil {
			return err
		}
	}
	if len(r.Objects) > 0 && !othersApplied {
		return &Failure{Kind: Transient, Message: "its objects are removed once the other add-ons are applied"}
	}
	if err := p.prune(ctx, slices.Concat(r.Former, r.Objects), labels); err != nil {
		return err
	}
	return failed(recordOf(a.Name), client.IgnoreNotFound(p.cluster.Delete(ctx, r.secret())))
}
