package cloudstack

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzParseCredentials(f *testing.F) {
	for _, url := range []string{"https://cloud.example.com/client/", "http://[::1]:80//", "https://h/%2F/api", "://", "https://a:b@c"} {
		f.Add(url, "False\n")
	}
	f.Fuzz(func(t *testing.T, url, verify string) {
		data := secretWith(KeyAPIURL, url)
		data[KeyVerifySSL] = []byte(verify)
		creds, err := ParseCredentials(data)
		if err != nil {
			wantKind(t, err, InvalidCredentials)
			return
		}
		if again, err := normalizeURL(creds.URL); err != nil || again != creds.URL || !strings.HasSuffix(again, "/api") {
			t.Errorf("%q became %q, and then %q, %v", url, creds.URL, again, err)
		}
	})
}

func FuzzReply(f *testing.F) {
	for _, body := range []string{`{}`, `{"count":1,"virtualmachine":[` + awkwardVM + `]}`, `{"count":1,"x":[null]}`,
		`{"errorcode":"431","errortext":"x"}`, `{"jobstatus":2,"cmd":".Cmd","jobresult":[]}`, `{"network":{"id":"n"},"success":"false"}`} {
		f.Add([]byte(`{"aresponse":` + body + `}`))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		r, ok := parseReply(body)
		if !ok {
			return
		}
		for _, err := range []error{
			rowsError[VM](r), rowsError[Network](r), rowsError[PublicIP](r), rowsError[FirewallRule](r), rowsError[ACLItem](r),
			rowsError[LoadBalancerRule](r), rowsError[PortForwardRule](r), rowsError[Volume](r), rowsError[KubernetesCluster](r),
			errOf(newClient(&endpoint{}, nil, keyPair{}, Scope{}).readJob("j", r)), errOf(readStarted("createNetwork", "", r)),
		} {
			if err != nil {
				wantKind(t, err, Internal)
			}
		}
	})
}

func rowsError[T any](r reply) error {
	_, _, err := rows[T](r)
	return err
}

func FuzzRedact(f *testing.F) {
	f.Add("apiKey=", "&x")
	f.Add("retry after 999999999 ms", strings.Repeat("é ", maxErrorText))
	f.Fuzz(func(t *testing.T, before, after string) {
		got := redact(before+testSecretKey+after, testSecretKey)
		if strings.Contains(got, testSecretKey) || !utf8.ValidString(got) || len(got) > maxErrorText+len("...") {
			t.Errorf("got %q", got)
		}
		if d := retryAfter(before, after); d < 0 {
			t.Errorf("retry after %s", d)
		}
	})
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("a&command=deleteNetwork&b=~*,%2C+ é;")
	f.Fuzz(func(t *testing.T, name string) {
		params := encode(api.Network.CreateNetwork, api.Network.NewCreateNetworkParams(name, "o", "z"))
		if params.Get("name") != name || len(params["command"]) != 1 {
			t.Errorf("%q became %v", name, params)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	for b.Loop() {
		listVMs()
	}
}
