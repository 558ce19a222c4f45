package network

import (
	"context"

	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

func (e *external) aclDrifted(n cloudstack.Network) bool {
	return n.VPCID != "" && e.Spec.ACLID != "" && n.ACLID != e.Spec.ACLID
}

// aclUnconfirmed reports whether a job may have stored the tier's list without telling the router. No list would show that.
func (e *external) aclUnconfirmed() bool {
	return e.Object.Status.AtProvider.Applying && e.Spec.ACLID != ""
}

func (e *external) replaceACL(ctx context.Context, n cloudstack.Network) (cloudstack.Started, error) {
	list, err := e.ACLList(ctx, e.Spec.ACLID)
	if err == nil && e.aclDrifted(n) {
		err = e.checkReplacement(ctx, n, list)
	}
	if err == nil {
		err = lifecycle.Announce(ctx, e.Env, e.Object)
	}
	if err != nil {
		return cloudstack.Started{}, err
	}
	return e.Cloud.ReplaceNetworkACLList(ctx, n.ID, list.ID)
}

// checkReplacement refuses an empty list in place of one with items. CloudStack would tell the router nothing.
func (e *external) checkReplacement(ctx context.Context, n cloudstack.Network, list cloudstack.ACLList) error {
	if n.ACLID == "" {
		return nil
	}
	if next, err := e.itemsOf(ctx, list.ID, list.VPCID == ""); err != nil || len(next) > 0 {
		return err
	}
	at := e.Object.Status.AtProvider
	if old, err := e.itemsOf(ctx, n.ACLID, at.ACLGlobal); err != nil || len(old) == 0 {
		return err
	}
	return lifecycle.Invalid(
		"ACL list %q has no rule yet, so the router would keep those of %q; give it a rule", list.Name, at.ACLName)
}

func (e *external) itemsOf(ctx context.Context, listID string, global bool) ([]cloudstack.ACLItem, error) {
	if global {
		return e.Cloud.GlobalACLItems(ctx, listID)
	}
	return e.Cloud.ACLItems.Find(ctx, e.Fresh, func(i cloudstack.ACLItem) bool { return i.ACLID == listID })
}
