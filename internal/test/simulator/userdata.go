package simulator

import (
	"maps"
	"strings"
)

// userData is registered user data. Its content stays encoded.
type userData struct {
	record
	content, params string
}

var userDataCommands = []command{
	{name: "registerUserData", run: (*cloud).registerUserData, params: owned(
		text("name").required(), text("userdata").required().upTo(maxUserDataPOST), text("params"))},
	{name: "deleteUserData", run: (*cloud).deleteUserData, params: owned(target(kindUserData)...)},
	{name: "listUserData", run: (*cloud).listUserData, params: scoped(ref("id", kindUserData), text("name"))},
}

func (c *cloud) registerUserData(r *request) (any, error) {
	owner, err := c.ownerFor(r)
	if err != nil {
		return nil, err
	}
	for _, u := range c.userData.where(ownedBy[*userData](owner)) {
		switch {
		case strings.EqualFold(u.name, r.text("name")):
			return nil, invalid("A userdata with name %s already exists for this account.", r.text("name"))
		case u.content == r.text("userdata"):
			return nil, invalid("Userdata %s with same content already exists for this account.", u.name)
		}
	}
	if _, err := c.parseUserData(r); err != nil {
		return nil, err
	}
	u := c.userData.add(&userData{
		record:  c.newRecord(kindUserData, r.text("name"), owner),
		content: r.text("userdata"),
		params:  r.text("params"),
	})
	return object("userdata", c.userDataView(u)), nil
}

func (c *cloud) deleteUserData(r *request) (any, error) {
	owner, err := c.ownerFor(r)
	u := c.userData.byID[r.text("id")]
	switch {
	case err != nil:
		return nil, err
	case u == nil:
		return nil, invalid("A UserData with id '%s' does not exist for account %s in specified domain id", r.text("id"), owner.name)
	case !r.caller.mayAccess(u.owner):
		return nil, r.caller.deniedOn(&u.record)
	case c.templates.find(func(t *template) bool { return t.userData == u }) != nil:
		return nil, uncaught("Userdata %s cannot be removed as it is linked to active template/templates", u.name)
	}
	c.userData.remove(u)
	return success, nil
}

func (c *cloud) listUserData(r *request) (any, error) {
	// Unlike in other lists, an ID does not widen an administrator's scope.
	withoutID := &request{caller: r.caller, values: maps.Clone(r.values)}
	delete(withoutID.values, "id")
	return listing[*userData, registeredUserDataResponse]{
		key: "userdata", rows: c.userData.candidates(r), view: c.userDataView,
		match: func(u *userData) bool { return r.is("name", u.name) },
	}.inScope(c, withoutID)
}

type registeredUserDataResponse struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Content string `json:"userdata"`
	Params  string `json:"params,omitempty"`
	ownerFields
}

func (c *cloud) userDataView(u *userData) registeredUserDataResponse {
	return registeredUserDataResponse{u.id, u.name, u.content, u.params, c.ownerFields(u.owner)}
}
