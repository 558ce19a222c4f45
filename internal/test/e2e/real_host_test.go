//go:build real

package e2e

import (
	"bufio"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/packaging/tools"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
)

// ticking are the kernel's settings that change by themselves.
var ticking = regexp.MustCompile(`^/proc/sys/kernel/(ns_last_pid|perf_event_max_sample_rate)$`)

// hostState lists all that a node could leave behind or change on the machine that runs it.
func hostState(t *testing.T) map[string]bool {
	state := map[string]bool{}
	note := func(kind string, values ...string) {
		for _, value := range values {
			state[kind+" "+strings.TrimSpace(value)] = true
		}
	}
	// Files that cannot be read, or that go while they are listed, are no part of it.
	read := func(path string) string {
		content, _ := os.ReadFile(path)
		return string(content)
	}
	glob := func(pattern string) []string {
		paths, _ := filepath.Glob(pattern)
		return paths
	}
	note("mount", strings.Split(read("/proc/self/mountinfo"), "\n")...)
	note("file", glob("/run/provider-cloudstack*")...)
	note("hash size", read("/sys/module/nf_conntrack/parameters/hashsize"))
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		note("link", link.Name)
	}
	// Each process of the rig is in a namespace of the rig's.
	for _, link := range slices.Concat(glob("/proc/[0-9]*/ns/net"), glob("/proc/[0-9]*/ns/pid"), glob("/proc/[0-9]*/ns/mnt")) {
		if namespace, err := os.Readlink(link); err == nil {
			note("namespace", namespace)
		}
	}
	for line := range strings.Lines(read("/proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		note("hierarchy", fields[1])
		for _, hierarchy := range []string{strings.TrimPrefix(fields[1], "name="), "unified"} {
			note("cgroup", glob(filepath.Join("/sys/fs/cgroup", hierarchy, fields[2], "*", "cgroup.procs"))...)
		}
	}
	_ = filepath.WalkDir("/proc/sys", func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && !info.IsDir() && info.Mode()&0o200 != 0 && !ticking.MatchString(path) {
			note(path, read(path))
		}
		return nil
	})
	return state
}

// hostChanges returns the facts with a prefix that are new on the host. A changed setting is one.
func hostChanges(t *testing.T, before map[string]bool, prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(hostState(t))), func(fact string) bool {
		return before[fact] || !strings.HasPrefix(fact, prefix)
	})
}

// again returns a command that runs this test once more, in an enclosure.
func again(t *testing.T, flags ...string) *exec.Cmd {
	checkout, err := tools.Find()
	if err != nil {
		t.Fatal(err)
	}
	// The pattern's further parts select subtests.
	pattern := strings.SplitAfterN(flag.Lookup("test.run").Value.String(), "/", 2)
	pattern[0] = "^" + t.Name() + "$/"
	arguments := slices.Concat(os.Args[1:], []string{"-test.run=" + strings.Join(pattern, "")}, flags)
	inside := datacenter.Enclose(checkout, os.Args[0], arguments...)
	inside.Stdout, inside.Stderr = t.Output(), t.Output()
	return inside
}

// enclosed reports whether the test may go on. Outside an enclosure, it runs the test inside one
// instead, and then checks that the host is as it was.
func enclosed(t *testing.T) bool {
	if datacenter.Enclosed() {
		return true
	}
	before := hostState(t)
	if err := again(t).Run(); err != nil {
		t.Errorf("inside the enclosure: %v", err)
	}
	if changes := hostChanges(t, before, ""); len(changes) > 0 {
		t.Errorf("the host has changed:\n%s", strings.Join(changes, "\n"))
	}
	return false
}

// TestRealCrash kills a sandbox with a running node, giving it no chance to clean up.
func TestRealCrash(t *testing.T) {
	const booted = "a node has booted"
	if datacenter.Enclosed() {
		r := newRack(t)
		r.boot("victim", r.createNetwork("net", isolatedOffering))
		fmt.Println(booted)
		time.Sleep(patience)
		t.Fatal("the sandbox was not killed")
	}
	before, e := hostState(t), &env{T: t}
	victim := again(t)
	victim.Stdout, victim.Env = nil, append(os.Environ(), "TMPDIR="+t.TempDir())
	output, err := victim.StdoutPipe()
	e.must(err)
	e.must(victim.Start())
	lines := bufio.NewScanner(output)
	for lines.Scan() && lines.Text() != booted {
		t.Log(lines.Text())
	}
	during := hostChanges(t, before, "namespace")
	e.must(victim.Process.Kill())
	_ = victim.Wait() // It was killed.
	if lines.Text() != booted || len(during) == 0 {
		t.Fatal("there was no node to leave behind")
	}

	e.eventually("its processes to end", func() error {
		return equal("the namespaces left", fmt.Sprint(hostChanges(t, before, "namespace")), "[]")
	})
	e.must(again(t, "-test.run=^$").Run())
	e.must(equal("the changes after a second start", fmt.Sprint(hostChanges(t, before, "")), "[]"))
}
