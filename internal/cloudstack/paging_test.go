package cloudstack

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// pagedVMs serves at most two VMs a page. ids gives the list as of the nth call.
func pagedVMs(refuseUnlimited bool, ids func(call int) string) http.HandlerFunc {
	const maxPage = 2
	calls := 0
	return func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("pagesize"))
		if size > maxPage || (size < 0 && refuseUnlimited) {
			refuse(w, r, 431, "Page size can't exceed max allowed page size value: 2")
			return
		}
		calls++
		page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
		all := ids(calls)
		var rows []string
		for _, id := range all[min((page-1)*maxPage, len(all)):min(page*maxPage, len(all))] {
			rows = append(rows, fmt.Sprintf(`{"id":"%c"}`, id))
		}
		answer(w, r, fmt.Sprintf(`{"count":%d,"virtualmachine":[%s]}`, len(all), strings.Join(rows, ",")))
	}
}

func TestPaging(t *testing.T) {
	steady := func(int) string { return "abcde" }
	changeOnce := func(after string) func(int) string {
		return func(call int) string {
			if call == 1 {
				return "abcde"
			}
			return after
		}
	}
	for name, tc := range map[string]struct {
		handler http.HandlerFunc
		want    string
		kind    Kind
	}{
		"server truncates":         {pagedVMs(false, steady), "abcde", ""},
		"server refuses no limit":  {pagedVMs(true, steady), "abcde", ""},
		"count changes, then ends": {pagedVMs(false, changeOnce("bcde")), "bcde", ""},
		"row repeats, then ends":   {pagedVMs(false, changeOnce("zabcd")), "zabcd", ""},
		"never settles":            {pagedVMs(false, func(call int) string { return "abcdefghijkl"[call:] }), "", IncompleteList},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := serve(t, tc.handler).client(t, Options{}).VMs.List(t.Context(), Fresh())
			wantKind(t, err, tc.kind)
			got := ""
			if err == nil {
				for _, vm := range s.Items {
					got += vm.ID
				}
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestARowThatIsCountedButNotListedMeansAnotherLook(t *testing.T) {
	c, ctx := startCloud(t, Options{}), t.Context()
	for _, name := range []string{"a", "b", "c"} {
		c.done(c.DeployVM(ctx, c.vmSpec(name, "shared1")))
	}
	check(c.control.UpdateSettings(ctx, simulator.Settings{PageSize: new(2), CountSurplus: new(1)}))
	list, err := c.VMs.List(ctx, Fresh())
	wantKind(t, err, "")
	wantEqual(t, len(list.Items), 3)
}

func TestAListThatTimesOutIsThenPaged(t *testing.T) {
	pages := pagedVMs(false, func(int) string { return "abcde" })
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("pagesize") == "-1" {
			hang(w, r)
			return
		}
		pages(w, r)
	}).client(t, Options{Timeout: time.Second})
	wantKind(t, errOf(c.VMs.List(t.Context(), Fresh())), Unavailable, "timed out")
	list, err := c.VMs.List(t.Context(), Fresh())
	wantKind(t, err, "")
	wantEqual(t, len(list.Items), 5)
}
