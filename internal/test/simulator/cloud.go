package simulator

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// cloud is the whole state of a simulator. One lock guards all of it: handlers
// and the steps of jobs run with mu held, and never wait.
type cloud struct {
	mu      sync.Mutex
	ctx     context.Context // ends when the simulator closes
	workers sync.WaitGroup
	guests  Guests
	relay   *Relay
	log     *slog.Logger
	plan    addressPlan

	settings settings
	calls    map[string]int
	faults   []*Fault
	pace     Pace
	// These two are closed and replaced to wake whoever waits on them.
	faultsCleared, paceChanged chan struct{}

	// known holds the kind of every ID that passes parameter validation. Like
	// the real database, it keeps most removed rows.
	known map[string]kind
	seq   int64

	root     *domain
	admin    *account
	byAPIKey map[string]*account
	// queues holds the last job of each resource whose jobs run one at a time.
	queues      map[string]*job
	byAddress   map[netip.Addr]*publicIP
	tagsOf      map[string][]*tag
	sharedCount int

	domains          table[*domain]
	accounts         table[*account]
	projects         table[*account]
	zones            table[*zone]
	serviceOfferings table[*serviceOffering]
	diskOfferings    table[*diskOffering]
	networkOfferings table[*networkOffering]
	vpcOfferings     table[*vpcOffering]
	templates        table[*template]
	osTypes          table[*osType]
	userData         table[*userData]
	securityGroups   table[*securityGroup]
	securityRules    table[*securityRule]
	gateways         table[*privateGateway]
	routes           table[*staticRoute]
	keyPairs         table[*keyPair]
	networks         table[*network]
	vpcs             table[*vpc]
	aclLists         table[*aclList]
	aclItems         table[*aclItem]
	publicIPs        table[*publicIP]
	firewallRules    table[*firewallRule]
	balancers        table[*balancer]
	forwards         table[*forward]
	affinityGroups   table[*affinityGroup]
	vms              table[*vm]
	volumes          table[*volume]
	clusters         table[*kubernetesCluster]
	tags             table[*tag]
	jobs             table[*job]
}

type settings struct {
	pageSize, userDataMaxLength, listLagMs                           int
	allowExpunge, allowViewDestroyed, kubernetesService, enforcePost bool
	regionStore, listSharedAddresses, hideVMDetails, unlimited       bool
	allowPublicRanges                                                bool
	vpcMaxNetworks, countSurplus, guestCIDRLimit                     int
	release                                                          Release
}

var stockSettings = settings{
	pageSize: 500, userDataMaxLength: 32768, vpcMaxNetworks: 3, guestCIDRLimit: 22, kubernetesService: true, release: Newest,
}

func newCloud(ctx context.Context, plan addressPlan, guests Guests, log *slog.Logger) *cloud {
	return &cloud{
		ctx:           ctx,
		plan:          plan,
		guests:        guests,
		log:           log,
		settings:      stockSettings,
		calls:         map[string]int{},
		faultsCleared: make(chan struct{}),
		paceChanged:   make(chan struct{}),
		known:         map[string]kind{},
		byAPIKey:      map[string]*account{},
		queues:        map[string]*job{},
		byAddress:     map[netip.Addr]*publicIP{},
		tagsOf:        map[string][]*tag{},
	}
}

// kind is the type of entity that an ID names, as error messages spell it.
type kind string

const (
	kindDomain          kind = "domain"
	kindAccount         kind = "account"
	kindUser            kind = "user"
	kindProject         kind = "project"
	kindZone            kind = "zone"
	kindServiceOffering kind = "service offering"
	kindDiskOffering    kind = "disk offering"
	kindNetworkOffering kind = "network offering"
	kindVPCOffering     kind = "VPC offering"
	kindTemplate        kind = "template"
	kindOSType          kind = "OS type"
	kindUserData        kind = "user data"
	kindSecurityGroup   kind = "security group"
	kindSecurityRule    kind = "security rule"
	kindGateway         kind = "private gateway"
	kindRoute           kind = "static route"
	kindNIC             kind = "NIC"
	kindKeyPair         kind = "key pair"
	kindNetwork         kind = "network"
	kindVPC             kind = "VPC"
	kindACLList         kind = "network ACL"
	kindACLItem         kind = "network ACL item"
	kindPublicIP        kind = "IP address"
	kindRule            kind = "rule" // firewall, balancer and forwarding rules share a table, which keeps no removed rows
	kindAffinityGroup   kind = "affinity group"
	kindVM              kind = "virtual machine"
	kindVolume          kind = "volume"
	kindCluster         kind = "Kubernetes cluster"
	kindJob             kind = "job"
)

// record is what all entities have in common.
type record struct {
	id, name string
	seq      int64
	created  time.Time
	// listedAt is when lists begin to show the entity.
	listedAt time.Time
	// owner is nil for what belongs to the system.
	owner *account
}

func (r *record) base() *record { return r }

type entity interface {
	comparable
	base() *record
}

func (c *cloud) newRecord(k kind, name string, owner *account) record {
	r := c.anonymousRecord(name, owner)
	c.known[r.id] = k
	return r
}

// anonymousRecord makes a record whose ID no parameter accepts.
func (c *cloud) anonymousRecord(name string, owner *account) record {
	c.seq++
	return record{id: newUUID(), name: name, seq: c.seq, created: time.Now(), listedAt: c.listTime(), owner: owner}
}

func (c *cloud) listTime() time.Time {
	return time.Now().Add(time.Duration(c.settings.listLagMs) * time.Millisecond)
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return formatUUID(b[:])
}

func formatUUID(b []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(timeLayout)
}

const timeLayout = "2006-01-02T15:04:05-0700"

// table holds entities by ID and in order of creation.
type table[T entity] struct {
	byID map[string]T
	rows []T
}

// add takes rows in the order in which their records were made.
func (t *table[T]) add(row T) T {
	if t.byID == nil {
		t.byID = map[string]T{}
	}
	t.byID[row.base().id] = row
	t.rows = append(t.rows, row)
	return row
}

func (t *table[T]) has(row T) bool { return t.byID[row.base().id] == row }

func (t *table[T]) remove(row T) {
	i, found := slices.BinarySearchFunc(t.rows, row.base().seq, func(e T, seq int64) int {
		return cmp.Compare(e.base().seq, seq)
	})
	if found {
		delete(t.byID, row.base().id)
		t.rows = slices.Delete(t.rows, i, i+1)
	}
}

// find returns the oldest row that matches, or the zero value.
func (t *table[T]) find(match func(T) bool) T { return first(t.rows, match) }

// where returns the rows that match, in a slice that removals leave alone.
func (t *table[T]) where(match func(T) bool) []T {
	var out []T
	for _, row := range t.rows {
		if match(row) {
			out = append(out, row)
		}
	}
	return out
}

func first[T any](rows []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(rows, match); i >= 0 {
		return rows[i]
	}
	return found
}

// without returns a copy, so that a loop over rows may go on.
func without[T comparable](rows []T, row T) []T {
	return slices.DeleteFunc(slices.Clone(rows), func(e T) bool { return e == row })
}

func convert[T, U any](rows []T, f func(T) U) []U {
	out := make([]U, len(rows))
	for i, row := range rows {
		out[i] = f(row)
	}
	return out
}

// idOf returns an entity's ID, or nothing for nil.
func idOf[T entity](e T) string {
	var none T
	if e == none {
		return ""
	}
	return e.base().id
}

// nameOf returns an entity's name, or nothing for nil.
func nameOf[T entity](e T) string {
	var none T
	if e == none {
		return ""
	}
	return e.base().name
}
