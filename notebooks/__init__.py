"""The course: the students' notebooks, shipped with the package."""
