package conversation

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/cloudserver"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

const patience = 5 * time.Minute

// A talk speaks the lines of a script, and keeps the transcript. A line is
//
//	[speaker: ][variable = ]command name=value ...
//
// The speaker is the chapter's user unless it is given. The variable gets the ID of what the command makes or lists first.
// A value may have $variables and %20.
type talk struct {
	t        *testing.T
	stage    stage
	speakers map[string]cloudserver.API
	names    *names
	heard    transcript
}

func speak(t *testing.T, ch chapter, s stage) transcript {
	c := &talk{t: t, stage: s, speakers: map[string]cloudserver.API{"admin": s.admin()}, names: newNames()}
	c.join("user", simulator.RoleUser)
	ch.script(c)
	return c.heard
}

// join adds a speaker with a fresh account, whose name is in the variable of the same name.
func (c *talk) join(speaker string, role simulator.Role) {
	name := "talk" + strings.ToLower(rand.Text()[:8])
	c.speakers[speaker] = c.stage.admin().As(c.stage.addAccount(simulator.Account{Name: name, Role: role}))
	c.names.bind(speaker, name)
}

// catalogue has the variables that every chapter may use: the list that has each, its name there, and more parameters.
var catalogue = map[string][]string{
	"root":              {"listDomains", "ROOT"},
	"zone":              {"listZones", zone},
	"guardedZone":       {"listZones", simulator.SecurityGroupZone},
	"shared":            {"listNetworks", "shared3", "type", "Shared"},
	"guardedNetwork":    {"listNetworks", simulator.SecurityGroupZone, "type", "Shared"},
	"small":             {"listServiceOfferings", "small"},
	"custom":            {"listServiceOfferings", "custom"},
	"disk":              {"listDiskOfferings", "disk-10g"},
	"customDisk":        {"listDiskOfferings", "disk-custom"},
	"kube":              {"listTemplates", "kube", "templatefilter", "featured"},
	"linux":             {"listOsTypes", "Other Linux (64-bit)", "description", "Other Linux (64-bit)"},
	"isolated":          {"listNetworkOfferings", "DefaultIsolatedNetworkOfferingWithSourceNatService"},
	"sharedOffering":    {"listNetworkOfferings", "DefaultSharedNetworkOffering"},
	"tierOffering":      {"listNetworkOfferings", "DefaultIsolatedNetworkOfferingForVpcNetworks"},
	"routedVPCOffering": {"listVPCOfferings", "Routed VPC offering"},
	"routedOffering":    {"listNetworkOfferings", simulator.RoutedOffering},
	"vpcOffering":       {"listVPCOfferings", "Default VPC offering"},
	"allowAll":          {"listNetworkACLLists", "default_allow"},
	"denyAll":           {"listNetworkACLLists", "default_deny"},
}

var (
	linePattern     = regexp.MustCompile(`^(?:(\w+): )?(?:(\w+) = )?(\w+) ?(.*)$`)
	variablePattern = regexp.MustCompile(`\$\w+`)
)

// value knows $unknown, an ID that nothing has, and $textN, a text of N letters.
func (c *talk) value(variable string) string {
	if value, bound := c.names.values[variable]; bound {
		return value
	}
	if length, err := strconv.Atoi(strings.TrimPrefix(variable, "text")); err == nil {
		return strings.Repeat("a", length)
	}
	if variable == "unknown" {
		return "00000000-0000-4000-8000-000000000000"
	}
	entry := catalogue[variable]
	if entry == nil {
		c.t.Fatalf("$%s has no value after:\n%s", variable, c.heard[max(len(c.heard)-3, 0):])
	}
	id, err := c.stage.admin().Find(c.t.Context(), entry[0], entry[1], entry[2:]...)
	must(c.t, err)
	c.names.bind(variable, id)
	return id
}

// A call is a line that has been sent.
type call struct {
	line, variable string
	api            cloudserver.API
	jobID          string
	answer
}

// An answer has rows or a refusal.
type answer struct {
	rows    []row
	refusal *cloudserver.Refusal
}

type row = map[string]any

func (a answer) text(field string) string {
	if len(a.rows) == 0 {
		return ""
	}
	return strings.Join(valuesAt(a.rows[0], strings.Split(field, ".")), ",")
}

func (c *talk) send(line string) *call {
	parts := linePattern.FindStringSubmatch(line)
	k := &call{line: line, variable: parts[2], api: c.speakers[cmp.Or(parts[1], "user")]}
	var params []string
	for param := range strings.FieldsSeq(parts[4]) {
		name, value, _ := strings.Cut(param, "=")
		value, err := url.PathUnescape(value)
		must(c.t, err)
		c.names.spoke(value)
		params = append(params, name, variablePattern.ReplaceAllStringFunc(value, func(v string) string { return c.value(v[1:]) }))
	}
	reply, err := k.api.Call(c.t.Context(), parts[3], params...)
	if refusal, refused := errors.AsType[*cloudserver.Refusal](err); refused {
		k.refusal = refusal
		return k
	}
	must(c.t, err)
	if k.rows = c.rowsOf(reply); simulator.IsMutating(parts[3]) {
		k.jobID = k.text("jobid")
	}
	if id := k.text("id"); k.variable != "" && id != "" {
		c.names.bind(k.variable, id)
	}
	return k
}

// rowsOf takes the objects out of a reply, which is a list, an object under its name, or a bare object.
func (c *talk) rowsOf(reply json.RawMessage) (rows []row) {
	var content row
	must(c.t, json.Unmarshal(reply, &content))
	delete(content, "count")
	if len(content) == 0 {
		return nil
	}
	for _, value := range content {
		if object, nested := value.(row); nested && len(content) == 1 {
			return []row{object}
		}
		if list, listed := value.([]any); listed && len(content) == 1 {
			for _, object := range list {
				rows = append(rows, object.(row))
			}
			return rows
		}
	}
	return []row{content}
}

func (c *talk) poll(what string, done func() bool) {
	condition := func(context.Context) (bool, error) { return done(), nil }
	if err := wait.PollUntilContextTimeout(c.t.Context(), c.stage.pollInterval(), patience, true, condition); err != nil {
		c.t.Fatalf("waiting for %s: %v", what, err)
	}
}

// await replaces the call's first reply with its job's result.
func (c *talk) await(k *call) *call {
	if k.jobID == "" {
		return k
	}
	var job struct {
		JobStatus int
		JobResult json.RawMessage
	}
	c.poll(k.line, func() bool {
		reply, err := k.api.Call(c.t.Context(), "queryAsyncJobResult", "jobid", k.jobID)
		must(c.t, err)
		must(c.t, json.Unmarshal(reply, &job))
		return job.JobStatus != 0
	})
	if job.JobStatus == 1 {
		k.rows = c.rowsOf(job.JobResult)
		return k
	}
	k.rows, k.refusal = nil, &cloudserver.Refusal{}
	must(c.t, json.Unmarshal(job.JobResult, k.refusal))
	return k
}

// note adds a call to the transcript.
func (c *talk) note(k *call, fields []string) answer {
	e := exchange{line: k.line}
	if r := k.refusal; r != nil {
		how := "refused"
		if k.jobID != "" {
			how = "failed"
		}
		e.rows = []string{fmt.Sprintf("%s=%d text=%q", how, r.Code, c.names.sentence(r.Text))}
	}
	for _, r := range k.rows {
		e.rows = append(e.rows, cmp.Or(c.names.describe(r, fields), "ok"))
	}
	slices.Sort(e.rows)
	c.heard = append(c.heard, e)
	return k.answer
}

// expect guards a recording against a script that does not do what it means to.
func (c *talk) expect(refusal bool, k *call) *call {
	if _, onServer := c.stage.(served); onServer && refusal != (k.refusal != nil) {
		c.t.Errorf("%s: the script does not expect the outcome %v", k.line, k.refusal)
	}
	return k
}

// do speaks a line that succeeds, and notes the state and the given fields of each row.
func (c *talk) do(line string, fields ...string) answer {
	return c.note(c.expect(false, c.await(c.send(line))), append(fields, "state"))
}

// show is do with all the fields that the product reads.
func (c *talk) show(line string) answer { return c.do(line, fieldsRead...) }

// refuse speaks a line that is refused, or whose job fails.
func (c *talk) refuse(line string) { c.note(c.expect(true, c.await(c.send(line))), []string{"state"}) }

// keep gives a variable a field of an answer.
func (c *talk) keep(variable string, a answer, field string) { c.names.bind(variable, a.text(field)) }

func (c *talk) limit(resource simulator.Resource, most int64) {
	c.stage.limit(c.value("user"), c.value("root"), resource, most)
	c.remark("The limit of %s is %d.", resource, most)
}

func (c *talk) remark(format string, args ...any) {
	c.heard = append(c.heard, exchange{line: "# " + fmt.Sprintf(format, args...)})
}

// failing speaks some lines while a command to the zone's routers or hosts fails. The jobs are those that send it.
func (c *talk) failing(agentCommand string, jobs []string, lines func()) {
	c.remark("%s fails.", agentCommand)
	defer c.remark("%s works again.", agentCommand)
	defer c.stage.disturb(simulator.EffectFailRouter, agentCommand, jobs)()
	lines()
}

// during speaks a line whose job has to wait for a router or host. Once the list shows the state, it speaks some more.
func (c *talk) during(line, agentCommand, list, state string, more func()) {
	c.remark("%s is slow, and the answer to the next line comes last.", agentCommand)
	k := func() *call {
		defer c.stage.disturb(simulator.EffectHoldJob, agentCommand, linePattern.FindStringSubmatch(line)[3:4])()
		k := c.send(line)
		c.heard = append(c.heard, exchange{line: line})
		c.poll(state+" in "+list, func() bool {
			listed := c.send(list)
			done := listed.text("state") == state
			if done {
				c.note(listed, []string{"state"})
			}
			return done
		})
		more()
		return k
	}()
	c.note(c.expect(false, c.await(k)), []string{"state"})
}
