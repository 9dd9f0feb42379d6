// This runs before the first paint, so that a chosen theme never flashes the other one.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
