package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var vm = Metadata{ID: "6f1c", Hostname: "Web-1", Zone: "zone1", Address: "10.1.0.7"}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	if _, err := writer.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

func TestParse(t *testing.T) {
	const join = `#cloud-config
write_files:
- path: /run/join.yaml
  content: "name: {{ local_hostname }}"
runcmd:
- [swapoff, -a]
- kubeadm join --config /run/join.yaml && echo done
`
	const template = "## template: jinja\n" + join
	joined := func(config string) *Bootstrap {
		return &Bootstrap{Command: Join, Config: []byte(config), Files: map[string][]byte{"/run/join.yaml": []byte(config)}}
	}
	const script = "set -e\nkubeadm init --config /etc/kubeadm.yml\n"
	const variables = "${COREOS_CLOUDSTACK_HOSTNAME} $COREOS_CLOUDSTACK_INSTANCE_ID [${COREOS_CLOUDSTACK_NONE}] ${HOME} {{ local_hostname }}"
	ignition := fmt.Sprintf(`{"ignition": {"version": "2.3.0"}, "storage": {"files": [
		{"path": "/etc/kubeadm.sh", "contents": {"source": "data:,%s"}},
		{"path": "/opt/tool", "contents": {"source": "https://example.com/tool"}},
		{"path": "/etc/kubeadm.yml", "contents": {"compression": "gzip", "source": "data:;base64,%s"}}]}}`,
		url.PathEscape(script), encoded(gzipped(t, variables)))

	cases := map[string]struct {
		data    string
		want    *Bootstrap
		wantErr string
	}{
		"Template":        {data: template, want: joined("name: Web-1")},
		"GzippedTemplate": {data: gzipped(t, template), want: joined("name: Web-1")},
		"Multipart": {
			data: "Content-Type: multipart/mixed; boundary=b\n\n--b\n\n#!/bin/sh\n--b\nContent-Type: text/jinja2\n\n" + template + "\n--b--\n",
			want: joined("name: Web-1"),
		},
		"NoHeaderMeansNoJinja":  {data: join, want: joined("name: {{ local_hostname }}")},
		"Empty":                 {wantErr: ErrNotKubeadm.Error()},
		"ShellScript":           {data: "#!/bin/sh\nkubeadm init --config /a\n", wantErr: ErrNotKubeadm.Error()},
		"OtherCloudConfig":      {data: "#cloud-config\npackages: [kubeadm]\n", wantErr: ErrNotKubeadm.Error()},
		"EncodedOnceTooOften":   {data: encoded(template), wantErr: ErrNotKubeadm.Error()},
		"GzippedTwice":          {data: gzipped(t, gzipped(t, strings.Repeat(template, 20))), wantErr: ErrNotKubeadm.Error()},
		"TruncatedGzip":         {data: gzipped(t, template)[:40], wantErr: "cannot decompress"},
		"BrokenYAML":            {data: join + "\t- x", wantErr: "cannot parse"},
		"BrokenTemplate":        {data: template + "- {{ .Name }}", wantErr: "cannot render"},
		"ConfigIsNotWritten":    {data: "#cloud-config\nruncmd: ['kubeadm init --config /a']", wantErr: "reads /a"},
		"GzippedIgnition":       {data: gzipped(t, ignition), wantErr: "Ignition cannot read"},
		"IgnitionWithNoKubeadm": {data: `{"ignition": {"version": "3.4.0"}}`, wantErr: ErrNotKubeadm.Error()},
		"Ignition": {
			data: ignition,
			want: &Bootstrap{
				Command: Init,
				Config:  []byte("Web-1 6f1c [] ${HOME} {{ local_hostname }}"),
				Files:   map[string][]byte{"/etc/kubeadm.sh": []byte(script), "/etc/kubeadm.yml": []byte(variables)},
			},
		},
		"EncodedAndAppendedFiles": {
			data: fmt.Sprintf(`#cloud-config
write_files:
- {path: /run/join.yaml, content: replaced}
- {path: /run/join.yaml, encoding: base64, content: %s}
- {path: /run/join.yaml, encoding: gzip+base64, append: true, content: %s}
runcmd: [[kubeadm, join, --config, /run/join.yaml]]`, encoded("one "), encoded(gzipped(t, "two"))),
			want: joined("one two"),
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := Parse([]byte(tc.data), vm)
			checkError(t, err, tc.wantErr)
			if diff := cmp.Diff(tc.want, got, cmpopts.IgnoreFields(Bootstrap{}, "CloudConfig")); diff != "" {
				t.Errorf("Parse() -want +got:\n%s", diff)
			}
		})
	}
}

func TestRenderJinja(t *testing.T) {
	cases := map[string]struct{ template, want, wantErr string }{
		"Standard":        {template: "{{local_hostname}} {{ v1.instance_id }} {{ v1.availability_zone }}", want: "Web-1 6f1c zone1"},
		"Datasource":      {template: "'{{ ds.meta_data.instance_id }}' {{ ds.meta_data.local_ipv4 }}", want: "'6f1c' 10.1.0.7"},
		"Subscript":       {template: `{{ ds.meta_data["local-hostname"] }} {{ ds['meta_data'].vm_id }}`, want: "Web-1 6f1c"},
		"FoldedByYAML":    {template: "{{ ds.meta_data.instance_id\n    }}", want: "6f1c"},
		"Filter":          {template: "{{ local_hostname | lower }}", want: "web-1"},
		"RawAndComment":   {template: "a{# note #}{% raw %}{{ .Go }}{% endraw %}", want: "a{{ .Go }}"},
		"NoHostname":      {template: "{{ ds.meta_data.hostname }}", want: "CI_MISSING_JINJA_VAR/hostname"},
		"Undefined":       {template: "{{ zone1 }}", want: "CI_MISSING_JINJA_VAR/zone1"},
		"InsideUndefined": {template: "{{ ds.metadata.instance_id }}", wantErr: `"ds.metadata" is undefined`},
		"Arithmetic":      {template: "{{ failure-domain-1 }}", wantErr: "not a variable"},
		"UnknownFilter":   {template: "{{ local_hostname | title }}", wantErr: `filter "title"`},
		"Statement":       {template: "{% if v1 %}x{% endif %}", wantErr: "statement"},
		"ShellLength":     {template: "echo ${#list[@]}", wantErr: "unclosed"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := renderJinja(tc.template, instanceData(vm))
			checkError(t, err, tc.wantErr)
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
