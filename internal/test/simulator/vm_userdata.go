package simulator

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"regexp"
)

const (
	policyAppend = "APPEND"
	policyDeny   = "DENYOVERRIDE"

	typeCloudConfig = "text/cloud-config"
)

// userDataHeader is the line by which the server tells the format. It passes over a line that starts with ##.
var userDataHeader = regexp.MustCompile(`(?m)^(#cloud-config|#!|#cloud-boothook|#include|Content-Type:|#[^#].*)`)

var partTypes = map[string]string{
	"#cloud-config": typeCloudConfig, "#!": "text/x-shellscript", "#cloud-boothook": "text/cloud-boothook", "#include": "text/x-include-url",
}

type userDataPart struct {
	contentType string
	content     []byte
}

// mergeUserData applies the policy with which a template is linked to user data of its own.
func (c *cloud) mergeUserData(t *template, given []byte) ([]byte, error) {
	if t.userData == nil || !c.templates.has(t) {
		return given, nil
	}
	linked, _ := base64.StdEncoding.DecodeString(t.userData.content) // It was checked when it was registered.
	switch {
	case len(given) == 0:
		return linked, nil
	case t.userDataPolicy == policyDeny:
		return nil, uncaught("UserData input is not allowed here since template %s is configured to deny any userdata", t.name)
	case t.userDataPolicy != policyAppend:
		return given, nil
	case !c.atLeast(Release419):
		return append(linked, given...), nil
	}
	merged, err := appendUserData(linked, given)
	if err != nil {
		return nil, uncaught("Error attempting to merge user data as a multipart user data. Reason: %v", err)
	}
	return merged, nil
}

func appendUserData(first, second []byte) ([]byte, error) {
	firstParts, firstErr := partsOf(first)
	secondParts, secondErr := partsOf(second)
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return nil, err
	}
	if string(userDataHeader.Find(first)) == "#cloud-config" && string(userDataHeader.Find(second)) == "#cloud-config" {
		// The first line is taken for the header, even if it is the one that asks for jinja.
		_, rest, _ := bytes.Cut(second, []byte("\n"))
		return fmt.Appendf(nil, "%s\n\n%s", first, rest), nil
	}
	var merged bytes.Buffer
	w := multipart.NewWriter(&merged)
	fmt.Fprintf(&merged, "Content-Type: multipart/mixed; boundary=%q\r\nMIME-Version: 1.0\r\n\r\n", w.Boundary())
	for _, part := range append(firstParts, secondParts...) {
		// Writing to memory cannot fail.
		content, _ := w.CreatePart(textproto.MIMEHeader{"Content-Type": {part.contentType}})
		_, _ = content.Write(part.content)
	}
	err := w.Close()
	return merged.Bytes(), err
}

func partsOf(data []byte) ([]userDataPart, error) {
	switch header := string(userDataHeader.Find(data)); {
	case bytes.HasPrefix(data, []byte{0x1f, 0x8b}):
		return nil, invalid("Gzipped user data can not be used together with other user data formats")
	case partTypes[header] != "":
		return []userDataPart{{partTypes[header], data}}, nil
	case header != "Content-Type:":
		return nil, invalid("Cannot recognise the user data format type from the header line: %s", header)
	}
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	_, params, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	var parts []userDataPart
	for r := multipart.NewReader(message.Body, params["boundary"]); err == nil; {
		var part *multipart.Part
		if part, err = r.NextPart(); err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated message.
			return parts, nil
		} else if err == nil {
			var content []byte
			content, err = io.ReadAll(part)
			parts = append(parts, userDataPart{part.Header.Get("Content-Type"), content})
		}
	}
	return nil, err
}
