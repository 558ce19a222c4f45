package cloudserver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

func TestOnlyASimulatedServerIsTouched(t *testing.T) {
	const (
		simulated = `{"name": "a", "type": "Routing", "hypervisor": "Simulator"}, {"name": "s-1-VM", "type": "SecondaryStorageVM"}`
		refusal   = `{"errorresponse": {"errorcode": 432, "errortext": "not for you"}}`
	)
	hosts := func(more string) string { return `{"listhostsresponse": {"host": [` + simulated + more + `]}}` }
	for name, tc := range map[string]struct{ hosts, apis, want string }{
		"a KVM host":           {hosts: hosts(`, {"name": "rack-1", "type": "Routing", "hypervisor": "KVM"}`), want: "rack-1 (KVM Routing)"},
		"an appliance":         {hosts: hosts(`, {"name": "adc", "type": "ExternalLoadBalancer"}`), want: "adc"},
		"no hosts yet":         {hosts: `{"listhostsresponse": {}}`, apis: refusal, want: "lacks the Simulator hypervisor"},
		"an ordinary user":     {hosts: refusal, want: "root administrator's keys"},
		"another kind of site": {hosts: "<html>", want: "not as CloudStack's API does"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				command := r.FormValue("command")
				if simulator.IsMutating(command) {
					t.Errorf("%s was called", command)
				}
				reply := map[string]string{"listHosts": tc.hosts, "listApis": tc.apis}[command]
				if reply == refusal {
					w.WriteHeader(432)
				}
				fmt.Fprint(w, reply)
			}))
			defer fake.Close()
			err := (&Server{API{URL: fake.URL}}).Prepare(t.Context())
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestKeysAreAskedForByName(t *testing.T) {
	t.Setenv(KeyVariable, "key")
	t.Setenv(SecretVariable, "")
	if _, err := At("http://127.0.0.1:8080/client/api"); err == nil || !strings.Contains(err.Error(), SecretVariable) {
		t.Errorf("got %v", err)
	}
}
