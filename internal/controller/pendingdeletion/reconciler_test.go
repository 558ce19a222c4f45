package pendingdeletion

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

func TestTriesGrowRareAndFollowAnExpungeAtOnce(t *testing.T) {
	const poll = 45 * time.Second
	began := time.Now()
	a, now, tries := &attempts{changed: began}, began, 0
	for ; now.Sub(began) < 24*time.Hour; now = now.Add(poll) {
		if a.due(sets.New("first", "second"), now, poll/2) {
			a.last = now
			tries++
		}
	}
	if tries < 48 || tries > 70 {
		t.Errorf("a day had %d tries, want one each half hour, and some more at first", tries)
	}
	a.last = now
	if a.due(sets.New("first", "second", "third"), now.Add(poll), poll/2) {
		t.Error("one more destroyed VM brought a try")
	}
	if !a.due(sets.New("first", "third"), now.Add(2*poll), poll/2) {
		t.Error("an expunge brought no try")
	}
}
