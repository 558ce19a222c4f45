package compose

import (
	"cmp"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	cloudv1 "github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	infrav1 "github.com/provider-cloudstack/provider-cloudstack/apis/infrastructure/v1beta3"
)

// ConfigDriveWarning says why nodes may never join on a network.
func ConfigDriveWarning(network infrav1.Network) string {
	return fmt.Sprintf("network %q hands out user data by ConfigDrive, which image-builder's CloudStack images do not read, "+
		"so their nodes never join; use a network offering whose UserData provider is the virtual router, "+
		"or an image with cloud-init's ConfigDrive datasource", cmp.Or(network.Name, network.ID))
}

// metadataService only warns, as the image may well read a config drive. An event would be written again at every rendering.
func (c *clusterPlan) metadataService() xpv2.Condition {
	for _, n := range c.networks {
		if n.found.UserDataProvider == cloudv1.UserDataByConfigDrive {
			return Condition(infrav1.TypeMetadataService, false, infrav1.ReasonConfigDrive, ConfigDriveWarning(n.spec.Zone.Network))
		}
	}
	return Condition(infrav1.TypeMetadataService, true, infrav1.ReasonReady, "")
}
