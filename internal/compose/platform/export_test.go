package platform

// A SettingRow is a row of profileSettings, in the words of the docs.
type SettingRow struct{ Field, Taken, Replaces, Note string }

const (
	AtOnce       = "At once"
	WithVersion  = "With a new revision or version"
	WithRevision = "With a new revision"
	Never        = "Never"

	NoMachine    = "None"
	ControlPlane = "The control plane"
	AllMachines  = "All"
)

func SettingRows() (rows []SettingRow) {
	taken := map[occasion]string{atOnce: AtOnce, withVersion: WithVersion, withRevision: WithRevision, atCreation: Never}
	replaces := map[impact]string{noMachine: NoMachine, controlPlaneMachines: ControlPlane, allMachines: AllMachines}
	for _, s := range profileSettings {
		rows = append(rows, SettingRow{s.field, taken[s.taken], replaces[s.replaces], s.note})
	}
	return rows
}
