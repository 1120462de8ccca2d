// Runs last, once every other script has added its part.
if ($("#rows")) buildFilters();
markExamples();
watchCharts();
followAddress();
document.body.dataset.ready = "true";
