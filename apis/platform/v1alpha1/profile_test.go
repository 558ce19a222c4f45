package v1alpha1

import (
	"testing"
	"time"
)

func TestAProfileAdmitsOnlyWhatItNames(t *testing.T) {
	for allowed, admitted := range map[string]bool{"team-a": true, "*": true, "team-*": false, "team": false, "": false} {
		profile := CloudProfile{Spec: CloudProfileSpec{AllowedNamespaces: []string{allowed}}}
		if got := profile.Admits("team-a"); got != admitted {
			t.Errorf("with %q, team-a is admitted: %t", allowed, got)
		}
	}
}

func TestADeprecatedVersionExpiresOnItsDay(t *testing.T) {
	life := Life{Stage: StageDeprecated, Expires: "2027-03-01"}
	day := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	if before, after := life.StageAt(day.Add(-time.Second)), life.StageAt(day); before != StageDeprecated || after != StageExpired {
		t.Errorf("it goes from %s to %s", before, after)
	}
	if got := (Life{}).StageAt(day); got != StageSupported {
		t.Errorf("a version without a stage is %s", got)
	}
}
