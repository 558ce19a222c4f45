package cloudstack

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/apicatalog"
)

// anything answers every command well enough for its operation to go on.
func anything(w http.ResponseWriter, r *http.Request) {
	switch command := r.FormValue("command"); {
	case command == "getUserKeys":
		answer(w, r, `{"userkeys":{"apikey":"acting-key","secretkey":"acting-secret"}}`)
	case strings.HasPrefix(command, "list") && command != "listCapabilities":
		answer(w, r, `{"count":1,"row":[{"id":"x","name":"x","zoneid":"x","path":"ROOT/x","account":"x","state":"enabled"}]}`)
	default:
		answer(w, r, `{"id":"x","jobid":"x","jobstatus":1}`)
	}
}

// filled returns a value of the type with every part set, so that an option that
// is added later is checked without a change here.
func filled(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(7)
	case reflect.Uint8:
		v.SetUint(7)
	case reflect.Pointer:
		v.Set(filled(t.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.Append(v, filled(t.Elem())))
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(filled(t.Key()), filled(t.Elem()))
	case reflect.Struct:
		for i := range t.NumField() {
			if t.Field(i).IsExported() {
				v.Field(i).Set(filled(t.Field(i).Type))
			}
		}
	default:
		panic("cannot fill a " + t.String())
	}
	return v
}

// invoke calls a method with filled arguments, and lists a collection that it returns.
func invoke(ctx context.Context, method reflect.Value) error {
	var args []reflect.Value
	for t := range method.Type().Ins() {
		if t == reflect.TypeFor[context.Context]() {
			args = append(args, reflect.ValueOf(ctx))
		} else {
			args = append(args, filled(t))
		}
	}
	call := method.Call
	if method.Type().IsVariadic() {
		call = method.CallSlice
	}
	results := call(args)
	if list := results[0].MethodByName("List"); list.IsValid() {
		return invoke(ctx, list)
	}
	err, _ := results[len(results)-1].Interface().(error)
	return err
}

func TestEveryOperationMatchesTheCatalog(t *testing.T) {
	catalog := must(apicatalog.Load())
	s := serve(t, anything)
	scope := Scope{Account: "x", Domain: "x", Project: "x"}
	newClient := func() *Client { return must(newTestPool(t, Options{}).Client(testCredentials(s.URL), scope)) }

	notOperations := []string{"ForgetLookups", "ForgetNamesBefore", "Format", "SDKAdapter", "URL"}
	for method := range reflect.TypeFor[*Client]().Methods() {
		if slices.Contains(notOperations, method.Name) {
			continue
		}
		before := len(s.sent())
		if err := invoke(t.Context(), reflect.ValueOf(newClient()).Method(method.Index)); err != nil || len(s.sent()) == before {
			t.Errorf("%s: made %d calls, error %v", method.Name, len(s.sent())-before, err)
		}
	}
	for field := range reflect.TypeFor[Client]().Fields() {
		if !field.IsExported() {
			continue
		}
		before := len(s.sent())
		collection := reflect.ValueOf(newClient()).Elem().FieldByIndex(field.Index)
		if err := invoke(t.Context(), collection.MethodByName("List")); err != nil || len(s.sent()) == before {
			t.Errorf("%s: made %d calls, error %v", field.Name, len(s.sent())-before, err)
		}
	}
	// The one option that the filled spec excludes.
	must(newClient().DeployVM(t.Context(), VMSpec{
		ZoneID: "x", TemplateID: "x", ServiceOfferingID: "x", Networks: []VMNetwork{{NetworkID: "x"}},
	}))
	// The one command that a project excludes.
	must(must(newTestPool(t, Options{}).Client(testCredentials(s.URL), Scope{Account: "x", Domain: "x"})).Headroom(t.Context()))

	seen := map[string]bool{}
	for _, call := range s.sent() {
		seen[call.params.Get("command")] = true
		checkCall(t, catalog, call)
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(seen)), Commands()); diff != "" {
		t.Errorf("-called +Commands():\n%s", diff)
	}
}

func checkCall(t *testing.T, catalog *apicatalog.Catalog, call sentCall) {
	t.Helper()
	name := call.params.Get("command")
	if name == "updateLoadBalancerRule" {
		call.params.Del("cidrlist") // It is newer than the catalogue.
	}
	if err := catalog.CheckRequest(call.params); err != nil {
		t.Errorf("%s: %v", name, err)
	}
	if call.method != http.MethodPost {
		t.Errorf("%s went by %s", name, call.method)
	}
	command, _ := catalog.Command(name)
	// A security group's ID says whose it is.
	if _, takes := command.Param("projectid"); takes && !isRemoval(name) && !call.params.Has("securitygroupid") &&
		call.params.Get("projectid") != "x" {
		t.Errorf("%s lacks the project", name)
	}
	if _, takes := command.Param("openfirewall"); takes && call.params.Get("openfirewall") != "false" {
		t.Errorf("%s opens the firewall", name)
	}
	asOwner := []string{
		"destroyVirtualMachine", "expungeVirtualMachine", "getUserKeys", "listCapabilities", "listDomains", "listUsers", "queryAsyncJobResult",
	}
	if key := call.params.Get("apiKey"); (key == testAPIKey) != slices.Contains(asOwner, name) {
		t.Errorf("%s was signed with %s", name, key)
	}
}

func TestGuardsMakeNoCall(t *testing.T) {
	s := serve(t, anything)
	c := s.client(t, Options{})
	must(c.DeleteTags(t.Context(), ResourceVM, "x", nil))
	wantKind(t, errOf(c.DeployVM(t.Context(), VMSpec{Details: map[string]string{"a=b&c": "d"}})), InvalidParameter, "a=b&c")
	if sent := s.sent(); len(sent) != 0 {
		t.Errorf("sent %v", sent)
	}
}
