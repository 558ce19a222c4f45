package platform

import (
	"cmp"
	"slices"
	"time"

	platformv1 "github.com/provider-cloudstack/provider-cloudstack/apis/platform/v1alpha1"
)

func imageOf(offer platformv1.CloudProfileSpec, version platformv1.Version) (platformv1.Image, bool) {
	if i := slices.IndexFunc(offer.Versions, func(offered platformv1.Image) bool { return offered.Version == version }); i >= 0 {
		return offer.Versions[i], true
	}
	return platformv1.Image{}, false
}

func (r resolver) expired(image platformv1.Image) bool {
	return image.StageAt(r.now) == platformv1.StageExpired
}

// ended is true of a version that has expired, or is no longer offered.
func (r resolver) ended(version platformv1.Version) bool {
	image, offered := imageOf(r.profile.Spec, version)
	return !offered || r.expired(image)
}

// askedVersion is the spec's, unless patches have taken the cluster beyond that.
func (r resolver) askedVersion() platformv1.Version {
	asked, running := r.xr.Spec.Version, r.last.ControlPlane.Image.Version
	if from := r.last.PatchedFrom; from != "" && release(asked).AtLeast(release(from)) && release(asked).LessThan(release(running)) {
		return running
	}
	return asked
}

// patchedFrom keeps the lowest version that the spec has named, so that an edit within the patches can be taken back.
func (r resolver) patchedFrom(version platformv1.Version) platformv1.Version {
	switch last := r.last.PatchedFrom; {
	case version == r.xr.Spec.Version:
		return ""
	case last != "" && release(last).Minor() == release(version).Minor():
		return last
	}
	return r.xr.Spec.Version
}

// version chooses the control plane's. A patch comes early if the spec has the machines replaced anyway.
func (r resolver) version() platformv1.Version {
	version := r.askedVersion()
	replacing := r.refresh || version != r.last.ControlPlane.Image.Version
	if follows := r.xr.Spec.Maintenance.FollowPatches && (replacing || r.patch); !follows && (!r.forcePatch || !r.ended(version)) {
		return version
	}
	for _, offered := range r.profile.Spec.Versions {
		if have, patch := release(version), release(offered.Version); patch.Minor() == have.Minor() && have.LessThan(patch) &&
			offered.Stage != platformv1.StagePreview && !r.expired(offered) {
			version = offered.Version
		}
	}
	return version
}

// image returns what the profile offers for a version. A cluster may keep an expired one, and may pass
// through one on its way from an older, since no minor version can be skipped.
func (r resolver) image(version platformv1.Version) (platformv1.Image, *refusal) {
	offer, running := r.profile.Spec, r.last.ControlPlane.Image.Version
	image, offered := imageOf(offer, version)
	usable := listOf(slices.DeleteFunc(slices.Clone(offer.Versions), r.expired), func(i platformv1.Image) string { return string(i.Version) })
	switch {
	case !offered:
		return image, refuse(platformv1.ReasonVersionNotOffered, "CloudProfile %s does not offer version %s; it offers %s", r.profile.Name, version, usable)
	case r.expired(image) && version != running && (r.isNew || !r.ended(running)):
		return image, refuse(platformv1.ReasonVersionExpired, "version %s has expired; CloudProfile %s offers %s", version, r.profile.Name, usable)
	}
	// A version's life is no part of a cluster, and a change to it must not look like a change to the image.
	image.Life = platformv1.Life{}
	// Cluster API refuses an older CoreDNS, and with it every other change to the control plane.
	if had := coreDNSOf(r.last.ControlPlane.Image); release(coreDNSOf(image)).LessThan(release(had)) {
		image.CoreDNS = had
	}
	return image, nil
}

// kubeadmsCoreDNS has the tag that kubeadm names for each minor version. Cluster API upgrades CoreDNS only to a tag that it is given.
var kubeadmsCoreDNS = map[uint]platformv1.Version{
	31: "v1.11.3", 32: "v1.11.3", 33: "v1.12.0", 34: "v1.12.1", 35: "v1.13.1", 36: "v1.14.2", 37: "v1.14.6",
}

// coreDNSOf is empty if the tag is not known.
func coreDNSOf(image platformv1.Image) platformv1.Version {
	return cmp.Or(image.CoreDNS, kubeadmsCoreDNS[release(image.Version).Minor()])
}

// watchVersion warns of a version that is ending, or that CoreDNS does not follow.
func (r *renderer) watchVersion() {
	if r.profile == nil {
		return
	}
	for _, offered := range r.profile.Spec.Versions {
		r.AgainAt(offered.Expires.Time())
	}
	image, offered := imageOf(r.profile.Spec, r.ControlPlane.Image.Version)
	if offered && coreDNSOf(image) == "" {
		r.warn(platformv1.ReasonCoreDNSUnknown, "CoreDNS is not upgraded, because CloudProfile %s gives version %s no coreDNS", r.profile.Name, image.Version)
	}
	r.outlook.VersionExpires = moment(image.Expires.Time())
	switch image.StageAt(r.Now) {
	case platformv1.StageDeprecated:
		r.warn(platformv1.ReasonVersionDeprecated, "version %s expires on %s; upgrade before then", image.Version, day(image.Expires.Time()))
	case platformv1.StageExpired:
		r.warn(platformv1.ReasonVersionExpired, "version %s has expired; upgrade the cluster", image.Version)
	}
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }
