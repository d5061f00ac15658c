"""Pictures and files made from routers: the HTML pages, plots and exports."""
