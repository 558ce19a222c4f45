package simulator

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// tag's name is its key.
type tag struct {
	record
	value, customer          string
	resourceType, resourceID string
}

// taggable finds a resource of one type by ID.
type taggable struct {
	resourceType string
	find         func(c *cloud, id string) *record
}

func recordIn[T entity](t *table[T], id string) *record {
	if row, ok := t.byID[id]; ok {
		return row.base()
	}
	return nil
}

var taggables = []taggable{
	{"UserVm", func(c *cloud, id string) *record { return recordIn(&c.vms, id) }},
	{"Volume", func(c *cloud, id string) *record { return recordIn(&c.volumes, id) }},
	{"Template", func(c *cloud, id string) *record { return recordIn(&c.templates, id) }},
	{"Network", func(c *cloud, id string) *record { return recordIn(&c.networks, id) }},
	{"Vpc", func(c *cloud, id string) *record { return recordIn(&c.vpcs, id) }},
	{"SecurityGroup", func(c *cloud, id string) *record { return recordIn(&c.securityGroups, id) }},
	{"StaticRoute", func(c *cloud, id string) *record { return recordIn(&c.routes, id) }},
	{"NetworkACL", func(c *cloud, id string) *record { return recordIn(&c.aclItems, id) }},
	{"PublicIpAddress", func(c *cloud, id string) *record { return recordIn(&c.publicIPs, id) }},
	{"FirewallRule", func(c *cloud, id string) *record { return recordIn(&c.firewallRules, id) }},
	{"LoadBalancer", func(c *cloud, id string) *record { return recordIn(&c.balancers, id) }},
	{"PortForwardingRule", func(c *cloud, id string) *record { return recordIn(&c.forwards, id) }},
}

var tagCommands = []command{
	{name: "createTags", start: (*cloud).createTags, params: []param{
		texts("resourceids").required(), text("resourcetype").required(), mapping("tags").required(), text("customer")}},
	{name: "deleteTags", start: (*cloud).deleteTags, params: []param{
		texts("resourceids").required(), text("resourcetype").required(), mapping("tags")}},
	{name: "listTags", run: (*cloud).listTags, params: scoped(
		text("resourceid"), text("resourcetype"), text("key"), text("value"), text("customer"))},
}

// tagTask runs change on the resources that a request names, if all exist.
func (c *cloud) tagTask(r *request, change func(resourceType string, resources []*record) error) (*task, error) {
	t := first(taggables, func(t taggable) bool { return r.is("resourcetype", t.resourceType) })
	if t.find == nil {
		return nil, invalid("Invalid resource type %s", r.text("resourcetype"))
	}
	return &task{finish: func() (any, error) {
		var resources []*record
		for _, id := range slices.Compact(slices.Sorted(slices.Values(r.list("resourceids")))) {
			rec := t.find(c, id)
			if rec == nil {
				return nil, invalid("Unable to find resource by id %s and type %s", id, t.resourceType)
			}
			if err := r.caller.checkAccess(rec); err != nil {
				return nil, err
			}
			resources = append(resources, rec)
		}
		return success, change(t.resourceType, resources)
	}}, nil
}

func (c *cloud) createTags(r *request) (*task, error) {
	return c.tagTask(r, func(resourceType string, resources []*record) error {
		values := map[string]string{}
		for _, entry := range r.entries["tags"] {
			key, value := cut(entry["key"], defaultMaxLength), cut(entry["value"], defaultMaxLength)
			if key == "" || value == "" {
				return invalid("Value for the key %s is either null or empty", key)
			}
			for _, rec := range resources {
				if slices.ContainsFunc(c.tagsOf[rec.id], func(t *tag) bool { return strings.EqualFold(t.name, key) }) {
					return failed("tag %s already on %s with id %s", key, resourceType, rec.id)
				}
			}
			values[key] = value
		}
		for _, rec := range resources {
			for _, key := range slices.Sorted(maps.Keys(values)) {
				c.tagsOf[rec.id] = append(c.tagsOf[rec.id], c.tags.add(&tag{
					record: c.anonymousRecord(key, cmp.Or(rec.owner, r.caller)),
					value:  values[key], customer: r.text("customer"), resourceType: resourceType, resourceID: rec.id,
				}))
			}
		}
		return nil
	})
}

func (c *cloud) deleteTags(r *request) (*task, error) {
	return c.tagTask(r, func(_ string, resources []*record) error {
		deleted := false
		for _, rec := range resources {
			for _, t := range c.tagsOf[rec.id] {
				if r.has("tags") && !slices.ContainsFunc(r.entries["tags"], t.matches) {
					continue
				}
				c.tags.remove(t)
				c.tagsOf[rec.id], deleted = without(c.tagsOf[rec.id], t), true
			}
		}
		if !deleted {
			return failed("Failed to delete tags")
		}
		return nil
	})
}

// matches takes an entry without a value to mean any value.
func (t *tag) matches(entry map[string]string) bool {
	return strings.EqualFold(entry["key"], t.name) && (entry["value"] == "" || strings.EqualFold(entry["value"], t.value))
}

// hasAnyTag applies a list's tags filter, whose entries are alternatives.
func (c *cloud) hasAnyTag(rec *record, filter []map[string]string) bool {
	return len(filter) == 0 ||
		slices.ContainsFunc(c.tagsOf[rec.id], func(t *tag) bool { return slices.ContainsFunc(filter, t.matches) })
}

func (c *cloud) dropTags(id string) {
	for _, t := range c.tagsOf[id] {
		c.tags.remove(t)
	}
	delete(c.tagsOf, id)
}

// discard removes a row and its tags. It reports whether the row was still
// there, since a cascade may get to it before its own job does.
func discard[T entity](c *cloud, t *table[T], row T) bool {
	if !t.has(row) {
		return false
	}
	t.remove(row)
	c.dropTags(row.base().id)
	return true
}

func (c *cloud) listTags(r *request) (any, error) {
	rows := c.tags.rows
	if r.has("resourceid") {
		rows = c.tagsOf[r.text("resourceid")]
	}
	return listing[*tag, tagResponse]{
		key: "tag", rows: rows, view: c.tagView,
		match: func(t *tag) bool {
			return r.is("resourcetype", t.resourceType) && r.is("key", t.name) && r.is("value", t.value) && r.is("customer", t.customer)
		},
	}.inScope(c, r)
}

type tagResponse struct {
	Key          string `json:"key"`
	Value        string `json:"value"`
	ResourceType string `json:"resourcetype"`
	ResourceID   string `json:"resourceid"`
	Customer     string `json:"customer,omitempty"`
	ownerFields
}

func (c *cloud) tagView(t *tag) tagResponse {
	return tagResponse{t.name, t.value, t.resourceType, t.resourceID, t.customer, c.ownerFields(t.owner)}
}

func (c *cloud) tagViews(id string) []tagResponse { return convert(c.tagsOf[id], c.tagView) }
