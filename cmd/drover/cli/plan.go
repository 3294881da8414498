package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/spf13/cobra"

	"github.com/drover/drover/cmd/drover/output"
	"github.com/drover/drover/cmd/drover/preview"
	"github.com/drover/drover/pkg/manifest"
)

func planCommand() *cobra.Command {
	var flags readFlags
	var paths []string
	var prune bool
	command := &cobra.Command{Use: "plan -f FILE|DIR|-", Short: "Show what applying manifests would do in AWS", Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		read, err := manifest.Read(paths, command.InOrStdin())
		if err != nil {
			return err
		}
		if len(read.Documents) == 0 {
			return fmt.Errorf("there is no object of Cluster API in %s, and %s of other kinds", strings.Join(paths, ", "), counted(read.Others, "object"))
		}
		previewer, err := flags.previewer(command)
		if err != nil {
			return err
		}
		results, strays, err := previewer.Plan(command.Context(), read.Documents, flags.namespace, prune)
		if err != nil {
			return err
		}
		for _, stray := range strays {
			command.PrintErrf("Warning: %s belongs to no Cluster, so applying it does nothing yet\n", stray)
		}
		report := resultsReport(results, planNotes)
		if len(results) == 0 {
			report.Notes = []string{"The manifests change no cluster."}
		}
		return cmp.Or(output.Print(flags.printer(command), report), flags.exit(command, exitCodeOf(results, false)))
	}}
	flags.define(command)
	flags.defineGates(command)
	command.Flags().StringArrayVarP(&paths, "filename", "f", nil, "a file, a directory with all beneath it, or - for standard input")
	command.Flags().BoolVar(&prune, "prune", false, "take it that a Cluster in the manifests loses the pools, MachineDeployments and Fargate profiles that are not")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
	return command
}

func driftCommand() *cobra.Command {
	var flags readFlags
	command := &cobra.Command{Use: "drift [CLUSTER...]", Short: "Show what has been changed in AWS from outside", RunE: func(command *cobra.Command, names []string) error {
		previewer, err := flags.previewer(command)
		if err != nil {
			return err
		}
		clusters, err := flags.clusters(command.Context(), previewer.Live, names)
		if err != nil {
			return err
		}
		if len(clusters) == 0 {
			command.PrintErrln("No cluster was found " + flags.where() + ".")
		}
		results := previewer.Drift(command.Context(), clusters)
		report := resultsReport(results, func(preview.Result) []string { return nil })
		report.Notes = driftNotes(results)
		return cmp.Or(output.Print(flags.printer(command), report), flags.exit(command, exitCodeOf(results, true)))
	}}
	flags.define(command)
	flags.defineSelection(command)
	flags.defineGates(command)
	return command
}

type resultsData struct {
	Clusters []preview.Result `json:"clusters"`
}

func resultsReport(results []preview.Result, notes func(preview.Result) []string) output.Report[resultsData] {
	report := output.Report[resultsData]{Data: resultsData{results}, Columns: []output.Column{
		{Name: "CLUSTER"}, {Name: "ACCOUNT", Wide: true}, {Name: "OBJECT"}, {Name: "ACTION", Coloured: true}, {Name: "STEP", Wide: true}, {Name: "WHAT"},
	}}
	for _, r := range results {
		cluster := r.Namespace + "/" + r.Name
		for _, e := range r.Entries {
			what := strings.TrimPrefix(e.Message, string(e.Action)+" ") + map[bool]string{true: " (left alone)"}[e.LeftAlone]
			report.Rows = append(report.Rows, []string{cluster, r.Account, e.Object, string(e.Action), e.Step, what})
		}
		for _, check := range r.Preflight {
			if action := map[metav1.ConditionStatus]preview.Action{metav1.ConditionFalse: preview.Blocked, metav1.ConditionUnknown: preview.Unknown}[check.Passed]; action != "" {
				report.Rows = append(report.Rows, []string{cluster, r.Account, check.Object, string(action), "preflight", check.Message})
			}
		}
		report.Notes = append(report.Notes, notes(r)...)
	}
	return report
}

func planNotes(r preview.Result) []string {
	counts := map[preview.Action]int{}
	for _, e := range r.Entries {
		if !e.LeftAlone && !strings.HasSuffix(e.Resource, " node") && !strings.HasSuffix(e.Resource, " nodes") {
			counts[e.Action]++
		}
	}
	checks := "none needed"
	for _, verdict := range [][2]string{{"True", "passed"}, {"Unknown", "unknown"}, {"False", "failed"}} {
		if slices.ContainsFunc(r.Preflight, func(check preview.Check) bool { return string(check.Passed) == verdict[0] }) {
			checks = verdict[1]
		}
	}
	note := fmt.Sprintf("%s/%s: %d to create, %d to update, %d to delete. Nodes: %d replaced, %d added, %d removed. Preflight: %s.",
		r.Namespace, r.Name, counts[preview.Create], counts[preview.Update], counts[preview.Delete], r.Nodes.Replaced, r.Nodes.Added, r.Nodes.Removed, checks)
	if counts[preview.Unreachable]+counts[preview.Unknown] > 0 {
		note += " The plan is incomplete."
	}
	if r.Paused {
		note += " Nothing happens while the Cluster is paused."
	}
	return []string{note}
}

func driftNotes(results []preview.Result) []string {
	having := func(test func(preview.Entry) bool) (count int) {
		for _, r := range results {
			if slices.ContainsFunc(r.Entries, test) {
				count++
			}
		}
		return count
	}
	drifted := having(func(e preview.Entry) bool { return e.IsChange() || e.Action == preview.Blocked })
	note := fmt.Sprintf("Drift in %d of %s.", drifted, counted(len(results), "cluster"))
	if drifted > 0 {
		note += " Each row is the change that would undo it."
	}
	if partial := having(func(e preview.Entry) bool { return e.Action == preview.Unreachable || e.Action == preview.Unknown }); partial > 0 {
		note += fmt.Sprintf(" %d could not be compared in full.", partial)
	}
	return []string{note}
}

func exitCodeOf(results []preview.Result, leftAloneCounts bool) (code ExitError) {
	for _, r := range results {
		for _, e := range r.Entries {
			if e.IsChange() && (leftAloneCounts || !e.LeftAlone) {
				code = max(code, ExitFound)
			}
			code = max(code, map[preview.Action]ExitError{preview.Unreachable: ExitIncomplete, preview.Unknown: ExitIncomplete, preview.Blocked: ExitBlocked}[e.Action])
		}
		if slices.ContainsFunc(r.Preflight, func(check preview.Check) bool { return check.Passed == metav1.ConditionFalse }) {
			code = ExitBlocked
		}
	}
	return code
}
