package kinds

import (
	"strings"
	"testing"
)

func TestTextThatCloudStackWouldCutIsRefusedBeforeAnyCall(t *testing.T) {
	for _, tc := range []struct {
		kind    Kind
		field   string
		value   any
		refusal string
	}{
		{project, "name", strings.Repeat("n", maxNewProjectName+1), "name may have"},
		{disk, "tags", map[string]any{"note": strings.Repeat("v", maxText+1)}, `tags has "note"`},
		{template, "tags", map[string]any{strings.Repeat("k", maxText+1): "v"}, "tags has"},
	} {
		resource := tc.kind.Resource().TerraformResource
		d := resource.TestResourceData()
		set(d, tc.field, tc.value)
		// The session has no client, so a call would panic.
		err := resource.Create(d, &Session{}) //nolint:staticcheck // The Terraform provider still uses it.
		if err == nil || !strings.Contains(err.Error(), tc.refusal) {
			t.Errorf("%s with a long %s: got %v, want %q", tc.kind.Name, tc.field, err, tc.refusal)
		}
	}
}
