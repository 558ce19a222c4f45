package virtualmachine

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"regexp"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack/v1alpha1"
	"github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack"
	"github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle"
)

// maxEncodedUserData is what no CloudStack accepts more than. The usual limit
// is lower, but it is a setting that only administrators can read.
const maxEncodedUserData = 1 << 20

const failureDomainPlaceholder = "ds.meta_data.failuredomain"

var (
	hostnamePlaceholder = regexp.MustCompile(`\{\{\s*ds\.meta_data\.hostname\s*\}\}`)
	jinjaHeader         = regexp.MustCompile(`(?i)\A\s*##\s*template:\s*jinja`)
	cloudInitHeader     = regexp.MustCompile(`(?i)\A\s*(#cloud-|#!|#include|#part-handler|Content-Type:|MIME-Version:)`)
	gzipMagic           = []byte{0x1f, 0x8b}
)

func (e *external) planUserData(ctx context.Context, spec *cloudstack.VMSpec) error {
	settings := e.Spec.UserData
	if settings == nil {
		return nil
	}
	ref, secret := settings.SecretRef, &corev1.Secret{}
	err := e.Kube.Get(ctx, client.ObjectKey{Namespace: e.Object.Namespace, Name: ref.Name}, secret)
	if kerrors.IsNotFound(err) {
		return lifecycle.Blocked(v1alpha1.ReasonUserDataUnavailable, "the user data Secret %s does not exist", ref.Name)
	}
	if err != nil {
		return fmt.Errorf("cannot read the user data Secret %s: %w", ref.Name, err)
	}
	if len(secret.Data[ref.Key]) == 0 {
		return lifecycle.Blocked(v1alpha1.ReasonUserDataUnavailable, "the user data Secret %s has nothing under the key %q", ref.Name, ref.Key)
	}

	values := *settings
	if values.Hostname == e.name() {
		// A Node is named as its VM is, also where that has had to take another name.
		values.Hostname = spec.Name
	}
	if spec.UserData, err = e.encode(ctx, fillIn(secret.Data[ref.Key], values)); err != nil {
		return err
	}
	if size := encodedSize(spec.UserData); size > maxEncodedUserData {
		return lifecycle.Blocked(v1alpha1.ReasonUserDataTooLarge,
			"the user data is %d bytes once encoded; CloudStack takes at most %d", size, maxEncodedUserData)
	}
	return nil
}

func fillIn(data []byte, settings v1alpha1.UserData) []byte {
	if bytes.HasPrefix(data, gzipMagic) {
		return data
	}
	if settings.Hostname != "" {
		data = hostnamePlaceholder.ReplaceAllLiteral(data, []byte(settings.Hostname))
	}
	if settings.FailureDomain != "" {
		data = bytes.ReplaceAll(data, []byte(failureDomainPlaceholder), []byte(settings.FailureDomain))
	}
	if settings.ZoneLabel != "" {
		data = bytes.ReplaceAll(data, []byte(v1alpha1.ZoneLabelPlaceholder), []byte(settings.ZoneLabel))
	}
	return data
}

// encode gives user data the form in which it reaches the guest. CloudStack tells users no reason when a template refuses it.
func (e *external) encode(ctx context.Context, data []byte) (cloudstack.UserData, error) {
	t := e.template
	switch {
	case t.UserDataID != "" && t.UserDataPolicy == cloudstack.UserDataDeny:
		return nil, lifecycle.Invalid("template %q refuses all user data but its own, by the policy %s", t.Name, t.UserDataPolicy)
	case t.UserDataID == "" || t.UserDataPolicy != cloudstack.UserDataAppend:
		return compress(data, e.Spec.UserData.Compression)
	}
	capabilities, err := e.Cloud.Capabilities(ctx)
	switch {
	case err != nil:
		return nil, err
	case capabilities.Before(cloudstack.Release419):
		return nil, lifecycle.Blocked(v1alpha1.ReasonUnsupported,
			"template %q adds user data of its own, which CloudStack merges properly only from 4.19 on", t.Name)
	case !forCloudInit(data):
		return nil, lifecycle.Invalid("template %q adds user data of its own, which can be merged only with plain text for cloud-init", t.Name)
	case jinjaHeader.Match(data):
		return asJinjaPart(data)
	}
	return data, nil
}

// asJinjaPart wraps a Jinja template in a MIME part. If CloudStack merged it as plain text, it would lose the header line.
func asJinjaPart(data []byte) ([]byte, error) {
	var message bytes.Buffer
	parts := multipart.NewWriter(&message)
	fmt.Fprintf(&message, "Content-Type: multipart/mixed; boundary=%q\r\nMIME-Version: 1.0\r\n\r\n", parts.Boundary())
	part, err := parts.CreatePart(textproto.MIMEHeader{"Content-Type": {"text/jinja2"}})
	if err == nil {
		_, err = part.Write(data)
	}
	err = errors.Join(err, parts.Close())
	return message.Bytes(), err
}

// forCloudInit tells its formats from those of Ignition and Talos, which cannot read gzip.
func forCloudInit(data []byte) bool {
	return jinjaHeader.Match(data) || cloudInitHeader.Match(data) && !bytes.HasPrefix(data, []byte("#!talos"))
}

// compressors are kept because each takes most of a megabyte, which is more than all else that a deploy allocates.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(data []byte, asked v1alpha1.Compression) ([]byte, error) {
	if bytes.HasPrefix(data, gzipMagic) || asked == v1alpha1.CompressionNone || asked == "" && !forCloudInit(data) {
		return data, nil
	}
	var compressed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)
	writer.Reset(&compressed)
	_, err := writer.Write(data)
	err = errors.Join(err, writer.Close())
	return compressed.Bytes(), err
}

func encodedSize(data cloudstack.UserData) int { return base64.StdEncoding.EncodedLen(len(data)) }

// explainUserData adds the size, which CloudStack's refusal leaves out.
func explainUserData(err error, data cloudstack.UserData) error {
	if !cloudstack.IsUserDataTooLong(err) {
		return err
	}
	return lifecycle.Blocked(v1alpha1.ReasonUserDataTooLarge, "the user data is %d bytes once encoded: %w", encodedSize(data), err)
}

// checkUpdateKeepsUserData refuses an update that would put the template's user data in place of the VM's. To send
// the VM's along would not do: CloudStack refuses it or adds to it, as the template's policy says.
func (e *external) checkUpdateKeepsUserData(ctx context.Context, vm cloudstack.VM) error {
	e.Cloud.ForgetNamesBefore(time.Now())
	template, err := e.Cloud.LookupTemplate(ctx, vm.ZoneID, cloudstack.Ref{ID: vm.TemplateID})
	const cause = "displayName cannot be changed, because CloudStack would then give the VM any user data that its template has, and "
	switch {
	case cloudstack.IsNotFound(err):
		return lifecycle.Blocked(v1alpha1.ReasonUnsupported,
			cause+"these keys no longer see template %q; set it to %q", vm.TemplateName, vm.DisplayName)
	case err == nil && template.UserDataID != "":
		return lifecycle.Blocked(v1alpha1.ReasonUnsupported, cause+"template %q has some; set it to %q", template.Name, vm.DisplayName)
	}
	return err
}
