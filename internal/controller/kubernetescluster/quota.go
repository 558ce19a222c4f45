package kubernetescluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	configv1 "github.com/provider-cloudstack/provider-cloudstack/apis/config/v1alpha1"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
)

// quotaTimeout keeps a slow CloudStack from holding up a change, or a worker.
const quotaTimeout = 20 * time.Second

// answerQuotaRequests looks once at each new request, and again at those that have found no room. An answer outlasts its
// request, so that a rendering from a cache that is behind does not take back a change that has begun.
func (s *scope) answerQuotaRequests(ctx context.Context) {
	for _, request := range s.xr.Status.QuotaRequests {
		last, answered := s.status.Supplies.AnswerTo(request)
		if answered && last.Shortage == "" {
			continue
		}
		shortage, err := s.shortage(ctx, request)
		if err != nil {
			log.FromContext(ctx).Info("Cannot read the quota", "error", err.Error())
		}
		// A quota that cannot be read holds nothing, but a moment's outage does not lift a shortage that was seen.
		if kind := cloudstack.KindOf(err); kind == cloudstack.Unavailable || kind == cloudstack.Throttled {
			shortage = last.Shortage
		}
		if shortage != "" {
			s.ComeBack(problemRetry)
		}
		answer := platformv1.QuotaAnswer{Purpose: request.Purpose, ID: request.ID, Shortage: shortage}
		samePurpose := func(a platformv1.QuotaAnswer) bool { return a.Purpose == request.Purpose }
		if i := slices.IndexFunc(s.status.Supplies.Quota, samePurpose); i >= 0 {
			s.status.Supplies.Quota[i] = answer
		} else {
			s.status.Supplies.Quota = append(s.status.Supplies.Quota, answer)
		}
	}
}

// shortage goes by the first failure domain. Those of a claim have one account, unless its profile was given another.
func (s *scope) shortage(ctx context.Context, request platformv1.QuotaRequest) (string, error) {
	placements := s.infrastructure.Status.Placements
	if len(placements) == 0 {
		return "", errors.New("no failure domain is ready")
	}
	ctx, cancel := context.WithTimeout(ctx, quotaTimeout)
	defer cancel()
	config := &xpv2.ProviderConfigReference{Kind: configv1.ProviderConfigKind, Name: placements[0].ProviderConfig}
	connection, err := s.connector.ConnectToRead(ctx, s.xr.Namespace, config)
	if err != nil {
		return "", err
	}
	return shortageOf(ctx, connection.Client, placements[0].ZoneID, request.Pools)
}

// shortageOf says which limits keep a change from being finished, and what to do, or returns "". Pools that find room for
// one more machine take turns at it, so only the largest surge counts.
func shortageOf(ctx context.Context, cloud *cloudstack.Client, zoneID string, pools []platformv1.PoolTurnover) (string, error) {
	headroom, err := cloud.Headroom(ctx)
	if len(headroom) == 0 {
		return "", err
	}
	growth, surge, lingers := cloudstack.Amounts{}, cloudstack.Amounts{}, false
	for _, pool := range pools {
		made, err := cloud.Footprint(ctx, zoneID, shapeOf(pool.Made))
		if err != nil {
			return "", err
		}
		old := made
		// The old machines' template or offering may have been withdrawn, and they are then taken to be like the new.
		if pool.Destroyed.Count > 0 {
			if found, err := cloud.Footprint(ctx, zoneID, shapeOf(pool.Destroyed)); err == nil {
				old = found
			}
		}
		lingers = lingers || old.Freed[cloudstack.QuotaVolumes] < old.Taken[cloudstack.QuotaVolumes]
		for resource, each := range made.Taken {
			growth[resource] += max(0, each*int64(pool.Made.Count)-old.Freed[resource]*int64(pool.Destroyed.Count))
			if pool.Surges {
				surge[resource] = max(surge[resource], min(each, old.Freed[resource]))
			}
		}
	}

	var short []string
	remedy := "have the limit raised, or free some"
	for _, resource := range slices.Sorted(maps.Keys(headroom)) {
		if need, room := growth[resource]+surge[resource], headroom[resource]; need > max(room.Left, 0) {
			short = append(short, fmt.Sprintf("the limit of %s on %s is short by %d (it leaves %d, and %d are needed)",
				room.Of, resource.Noun(), need-room.Left, max(room.Left, 0), need))
			if lingers && (resource == cloudstack.QuotaVolumes || resource == cloudstack.QuotaStorage) {
				remedy = "have the limit raised, or destroyed VMs expunged: these keys may not do that, " +
					"so their root disks count for a day or two"
			}
		}
	}
	if len(short) == 0 {
		return "", nil
	}
	return strings.Join(append(short, remedy), "; "), nil
}

func shapeOf(m platformv1.Machines) cloudstack.Shape {
	return cloudstack.Shape{
		Offering: cloudstack.Ref{Name: m.Offering}, Template: cloudstack.Ref{Name: m.Template}, Details: m.Details,
		RootDiskGiB: m.RootDiskSizeInGB, DiskOffering: cloudstack.Ref{Name: m.DiskOffering}, DiskGiB: m.DiskSizeInGB,
	}
}
