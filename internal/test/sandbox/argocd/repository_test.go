package argocd

import "testing"

func TestCommitAddsAndRemovesFiles(t *testing.T) {
	repository, err := (&ArgoCD{dir: t.TempDir()}).NewRepository(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"clusters/a.yaml": "a", "clusters/b.yaml": "b"}, "clusters/a.yaml\nclusters/b.yaml"},
		{map[string]string{"clusters/a.yaml": ""}, "clusters/b.yaml"},
	} {
		revision, err := repository.Commit(t.Context(), step.files)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := repository.git(t.Context(), "ls-tree", "-r", "--name-only", revision); err != nil || got != step.want {
			t.Errorf("got %q and %v, want %q", got, err, step.want)
		}
	}
}
