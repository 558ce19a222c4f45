package kubernetescluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/render"
	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/platform/resolve"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/profile"
	"github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi"
	"github.com/provider-cloudstack/provider-cloudstack/internal/problem"
)

func keyOf(ref platformv1.SecretReference) client.ObjectKey {
	return client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}
}

// supplyNodeFiles keeps the Secret that machines' files are taken from. A file that cannot be made keeps its last content.
func (s *scope) supplyNodeFiles(ctx context.Context) error {
	name, wanted := s.needs.NodeFilesSecret(), s.needs.NodeFiles()
	if len(wanted) == 0 {
		key := client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}
		if err := s.metadata.Get(ctx, key, kubeapi.Metadata(addon.KindSecret)); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	secret := &corev1.Secret{}
	if found, err := s.read(ctx, name, secret); err != nil {
		return err
	} else if !found {
		secret.ObjectMeta = s.ownMeta(name)
	}
	addresses, err := s.addresses(ctx)
	if err != nil {
		return err
	}

	files := map[string][]byte{}
	if s.xr.Status.Phase != platformv1.PhaseReady {
		// A Machine with earlier settings may still lack its bootstrap data.
		maps.Copy(files, secret.Data)
	}
	var first error
	for _, f := range wanted {
		last, had := secret.Data[f.Key]
		content, err := s.render(ctx, f, addresses, had)
		if first = cmp.Or(first, err); content != nil {
			files[f.Key] = content
		} else if had {
			files[f.Key] = last
		}
	}
	if maps.EqualFunc(files, secret.Data, bytes.Equal) {
		return first
	}
	if refused := s.needs.CheckUserData(s.profile.Spec.Limits, files); refused != nil {
		return errors.Join(first, problem.New(platformv1.ReasonUserDataTooLarge, "with the profile's Secrets, %s", refused.Message))
	}
	secret.Data = files
	return errors.Join(first, s.write(ctx, secret))
}

// render returns nil for a file that is to stay as it is.
func (s *scope) render(ctx context.Context, f render.NodeFile, addresses []string, hasCopy bool) ([]byte, error) {
	switch {
	case f.NeedsAddresses && addresses == nil, slices.ContainsFunc(f.Zones, s.lacksNetworkIn):
		return nil, nil
	case f.Source == nil || s.offersFile(f):
		return profile.RenderNodeFile(ctx, s.live, f, addresses)
	case hasCopy:
		return nil, nil
	}
	return nil, problem.New(platformv1.ReasonSecretUnusable,
		"CloudProfile %s no longer offers Secret %s to this namespace; a new revision takes what it offers now",
		s.xr.Spec.Profile, keyOf(*f.Source))
}

func (s *scope) lacksNetworkIn(zone string) bool {
	return !slices.ContainsFunc(s.infrastructure.Status.Placements, func(p infrav1.Placement) bool { return p.FailureDomain == zone })
}

// offersFile is the grant for reading in another namespace. The blueprint will not do for that: whoever
// may write Clusters in the team's namespace could name any Secret there.
func (s *scope) offersFile(f render.NodeFile) bool {
	return s.profile.Admits(s.xr.Namespace) && slices.ContainsFunc(resolve.NodeFilesOf(s.profile.Spec), func(offered render.NodeFile) bool {
		return offered.Source != nil && *offered.Source == *f.Source && offered.SourceKey == f.SourceKey
	})
}

// addresses returns the endpoint and the ranges of the cluster's networks, or nil until they are known.
func (s *scope) addresses(ctx context.Context) ([]string, error) {
	endpoint := s.infrastructure.Spec.Endpoint().Host
	if !s.infrastructure.Status.Initialization.Provisioned || endpoint == "" {
		return nil, nil
	}
	networks, err := kubeapi.List[cloudv1.Network](ctx, s.kube, kubeapi.OfCluster(s.cluster.Namespace, s.cluster.Name))
	if err != nil {
		return nil, err
	}
	var ranges []string
	for _, network := range networks {
		ranges = append(ranges, strings.FieldsFunc(network.Status.AtProvider.CIDR, func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	slices.Sort(ranges)
	return append([]string{endpoint}, slices.Compact(ranges)...), nil
}
