package installer

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/internal/addon"
)

// These, and the JSON of a record, are a stored format.
const (
	recordType   = "platform.cloudstack.crossplane.io/add-on"
	recordPrefix = "cloudstack-add-on-"
	recordKey    = "record.json.gz"
)

// maxRecordBytes bounds what a cluster's team can make the provider read.
const maxRecordBytes = 4 << 20

// A record is what a cluster has taken of one add-on. It is empty if there is none.
type record struct {
	name, resourceVersion string

	Request string         `json:"request"`
	Objects []addon.Object `json:"objects"`
	// Former has the names of earlier versions' objects, until those that are no longer wanted are gone.
	Former []addon.Object `json:"former,omitempty"`
	// Started has the Jobs that have been applied. Each runs once for a version, and may be cleared away afterwards.
	Started []string `json:"started,omitempty"`
	// Applied is true once all Objects have been applied, and Adopted once those of any version have.
	Applied bool `json:"applied,omitempty"`
	Adopted bool `json:"adopted,omitempty"`
}

func recordName(addOn string) string { return recordPrefix + addOn }

// recordOf stands for a record in a message.
func recordOf(addOn string) addon.Object {
	return addon.Object{Label: "Secret " + metav1.NamespaceSystem + "/" + recordName(addOn)}
}

func (r *record) secret() *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: recordName(r.name), ResourceVersion: r.resourceVersion},
		Type:       recordType,
	}
}

// load takes a damaged record for none, so that the add-on is taken anew.
func (p *pass) load(ctx context.Context, name string) (*record, error) {
	r := &record{name: name}
	secret := r.secret()
	if err := p.cluster.Get(ctx, client.ObjectKeyFromObject(secret), secret); unanswered(err) {
		// A network error's own words differ at each try.
		return nil, errors.New("the provider cannot reach the cluster's API")
	} else if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("cannot read %s: %w", recordOf(name).Label, err)
	}
	if !r.decode(secret.Data[recordKey]) {
		r = &record{name: name}
	}
	r.resourceVersion = secret.ResourceVersion
	return r, nil
}

func (r *record) decode(stored []byte) (ok bool) {
	text, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil || json.NewDecoder(io.LimitReader(text, maxRecordBytes)).Decode(r) != nil {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(r.Objects, r.Former), func(o addon.Object) bool { return o.Manifest == nil })
}

func (p *pass) save(ctx context.Context, r *record) error {
	var stored bytes.Buffer
	compressor := gzip.NewWriter(&stored)
	text, _ := json.Marshal(r) // Its objects were decoded from JSON.
	if len(text) > maxRecordBytes {
		return &Failure{Kind: Refused, Message: "its objects are too large to be recorded; split it into two add-ons"}
	}
	_, _ = compressor.Write(text) // A buffer takes everything.
	_ = compressor.Close()

	secret := r.secret()
	secret.Data = map[string][]byte{recordKey: stored.Bytes()}
	var err error
	if r.resourceVersion == "" {
		err = p.cluster.Create(ctx, secret)
	} else {
		err = p.cluster.Update(ctx, secret)
	}
	r.resourceVersion = secret.ResourceVersion
	return failed(recordOf(r.name), err)
}
