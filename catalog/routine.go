package catalog

import "codemode/catalog/internal/typescript"

// routineParameters returns the parameters that nearly all of a large server's tools take, with one
// description, such as Azure's retry settings. A few shared ones cost little and often say what a
// call works on, so then it returns none.
func routineParameters(tools []*Tool) map[string]bool {
	const fewestTools, sampleSize, perTool, fewestRoutine, share = 10, 32, 40, 4, 0.75
	if len(tools) < fewestTools {
		return nil
	}
	counts, sampled := map[[2]string]int{}, 0
	for i := 0; i < len(tools); i += 1 + len(tools)/sampleSize {
		sampled++
		seen := 0
		typescript.Parameters(tools[i].InputSchema, func(name, description string, _ []string) bool {
			counts[[2]string{name, description}]++
			seen++
			return seen < perTool
		})
	}
	routine := map[string]bool{}
	for parameter, count := range counts {
		if float64(count) >= share*float64(sampled) {
			routine[parameter[0]] = true
		}
	}
	if len(routine) < fewestRoutine {
		return nil
	}
	return routine
}
